// One method on a workspace: from its source to a model and a report.
import { AcclimateError, type Warn } from '../errors.js';
import { freeState, type ModelState } from '../model/state.js';
import { sum } from '../numbers.js';
import { documentsIn } from '../pipeline/blocks.js';
import { laterStage } from '../progress.js';
import { passesOf } from '../workspace/batches.js';
import type { Workspace } from '../workspace/workspace.js';
import { adaptedState } from './adapted.js';
import { compareWithSource, type Quoted, scoreRun } from './evidence.js';
import type { MethodConfig } from './method-config.js';
import { precisionsOf } from './precisions.js';
import type { MemberReport, Report } from './report.js';
import type { Journal } from './resume/journal.js';
import type { Fitted, Run, Stage } from './run.js';
import { frozenDepth } from './settings.js';
import type { QuotedSlip } from './validation/slips.js';

export interface RunOptions {
  seed: number;
  /** The model as the user gave it, which `test` compares with. Absent for a bare encoder. */
  original: ModelState | undefined;
  /** Whether the outcome is to have `predictions`. */
  quotes?: boolean;
  journal?: Journal | undefined;
  /** Whether labels that are trained on are cross-validated. */
  validates?: boolean;
}

export interface Outcome {
  /** The caller must free it, or make a model of it. */
  state: ModelState;
  report: Report;
  predictions?: Quoted | undefined;
  slips?: QuotedSlip[] | undefined;
}

/** What the members of an ensemble share. Each gets its own scope and seed. */
async function prepare(
  workspace: Workspace,
  { method, settings, members }: MethodConfig,
  { seed, journal }: RunOptions,
  warn: Warn,
) {
  const { source, corpus, control } = workspace;
  const { cacheFrozen, cacheMegabytes, maxSentenceTokens } = settings;
  const { layers } = source.spec.architecture;
  const depth = method.depth?.(settings, layers) ?? frozenDepth(settings, layers);
  const { sequences, sentences, tokens } = corpus.select(maxSentenceTokens);
  if (sentences === 0)
    throw new AcclimateError(
      'EMPTY_CORPUS',
      'Every sentence is longer than maxSentenceTokens. Raise it, or set it to null.',
    );
  const schedules = members.map((member) => ({ ...member.settings, sequences, seed: seed + member.seed }));
  await corpus.share(schedules);
  const { training, frozen, passes: precision, ...first } = await precisionsOf(source, settings, warn);
  await workspace.freeze(
    { depth, megabytes: cacheFrozen ? cacheMegabytes : 0, precision: frozen },
    { precision: first.source, keeper: journal },
  );
  const advance = laterStage(
    control,
    'train',
    tokens * sum(schedules.map((own) => own.epochs * passesOf(own))),
  );
  const stage: Stage = { name: 'method', sequences, depth, precision, training, journal, advance };
  return { stage, corpus: { ...workspace.size, trainedSentences: sentences, trainedTokens: tokens } };
}

async function trainMembers(run: Run, { method, members }: MethodConfig): Promise<Fitted[]> {
  const all: Fitted[] = [];
  for (const { settings, seed } of members) {
    await run.scope.nested(async (scope) => {
      const fitted = await method.fit({ ...run, scope, seed: run.seed + seed }, settings);
      for (const handle of [fitted.model, fitted.outputs]) if (handle) run.scope.adopt(scope.keep(handle));
      all.push(fitted);
    });
  }
  return all;
}

export function runMethod(workspace: Workspace, config: MethodConfig, options: RunOptions): Promise<Outcome> {
  const started = performance.now();
  const { source, corpus, labelled, sourceOutputs } = workspace;
  const { seed } = options;
  const [warnings, decisions] = [new Set<string>(), new Set<string>()];
  const warn = (message: string) => void warnings.add(message);
  const decide = (message: string) => void decisions.add(message);

  return corpus.resources.scope.nested(async (scope) => {
    const { stage, corpus: sizes } = await prepare(workspace, config, options, warn);
    // Text that was kept only for the page must not change the model.
    const text = config.method.learnsFrom === 'text' ? documentsIn(corpus.blocks) : [];
    const validating = options.validates ? { original: options.original, text } : undefined;
    const run: Run = {
      workspace,
      scope,
      source,
      corpus,
      stage,
      validating,
      seed,
      sourceOutputs,
      warn,
      decide,
    };
    const fitted = await trainMembers(run, config);
    const untouched = fitted.length === 1 && fitted[0].keptEpoch === 0;
    const harmful = (await run.validating?.result)?.harmful === true;
    const trained = await adaptedState(scope, source, config, {
      models: fitted.map(({ model }) => model),
      temperature: (fitted.find(({ keptEpoch }) => keptEpoch > 0) ?? fitted[0]).temperature,
      // Those of the source were chosen for its own scores, which gold moves.
      thresholds:
        !harmful && (labelled || config.method.learnsFrom === 'gold') ? undefined : source.thresholds,
      calibration: untouched ? source.calibration : undefined,
      seed,
    });
    try {
      const { state, slips, ...scores } = await scoreRun(run, config, trained, fitted, options.original);
      const { predictions, profile, ...shift } = await compareWithSource(
        run,
        config,
        state,
        fitted,
        options.quotes,
      );
      const members = fitted.map(({ epochs, keptEpoch, diagnostics }, index): MemberReport => {
        const { seed: own, group } = config.members[index];
        return { seed: seed + own, group, epochs, keptEpoch, ...diagnostics };
      });
      const { group, ...first } = members[0];
      const { team, store } = corpus.resources;
      const spilledBytes = await scope.call('measureStore', { store });
      const { documents, sentences, tokens, trainedSentences, trainedTokens } = sizes;
      const report: Report = {
        method: config.shown.name,
        settings: { ...config.shown.settings },
        source: source.spec.source,
        task: source.task.name,
        ...(source.reader.units && { units: source.reader.units, scheme: source.scheme.name }),
        corpus: { documents, sentences, tokens, trainedSentences, trainedTokens },
        ...first,
        seed,
        members: members.length > 1 ? members : [],
        ...shift,
        ...scores,
        ...(labelled && {
          labelled: { documents: labelled.size.documents, sentences: labelled.size.sentences },
        }),
        ...(team.size > 1 && { ranks: team.size }),
        ...(spilledBytes > 0 && { spilledBytes }),
        decisions: [...decisions],
        warnings: [...warnings],
        seconds: {
          total: (performance.now() - started) / 1000,
          train: sum(fitted.flatMap(({ epochs }) => epochs.map(({ seconds }) => seconds))),
          loss: sum(fitted.map(({ lossSeconds }) => lossSeconds)),
        },
      };
      return { state: { ...state, origin: { ...state.origin, profile } }, report, predictions, slips };
    } catch (error) {
      await freeState(trained);
      throw error;
    }
  });
}
