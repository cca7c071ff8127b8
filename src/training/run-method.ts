// One recipe, from a source and its corpus to a model and a report.
import type { EngineScope } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { warnOfPrecision } from '../model/open.js';
import { predictDocuments } from '../model/predict.js';
import { freeState, type ModelState } from '../model/state.js';
import type { Hints } from '../tasks/hints.js';
import type { Predicted } from '../pipeline/outputs.js';
import { sum } from '../pipeline/sequences.js';
import { type Advance, type Control, startStage } from '../progress.js';
import type { Journal } from './resume/journal.js';
import { adaptedState } from './adapted.js';
import { passesOf } from '../workspace/batches.js';
import { shiftFrom } from '../workspace/census.js';
import type { Corpus, Outputs } from '../workspace/corpus.js';
import type { GoldSet } from '../workspace/gold-set.js';
import { type Encoded, predictionsOn } from '../workspace/predictions.js';
import type { MethodConfig } from './method-config.js';
import { hasCollapsed, type MemberReport, type Report, warnOfShift } from './report.js';
import type { Fitted, Run } from './run.js';
import { frozenDepth } from './settings.js';
import type { Target } from '../workspace/workspace.js';

/** What all runs on one corpus share. */
export interface Setup {
  scope: EngineScope;
  /** As the user gave it: what `test` compares with. Absent for a bare encoder. */
  original: ModelState | undefined;
  target: Target;
  dev: GoldSet | undefined;
  test: GoldSet | undefined;
  hints: Hints | undefined;
  labelled: Corpus | undefined;
  /** Whether the outcome is to have `predictions`. */
  quotes: boolean;
  control: Control;
  journal?: Journal | undefined;
}

export interface Outcome {
  /** The caller must free it, or make a model of it. */
  state: ModelState;
  report: Report;
  /** On the text that was trained on, or on a sample of it, by the source and by the adapted model. */
  predictions?: { before: Predicted[]; after: Predicted[]; sampled: boolean } | undefined;
}

class Experiment {
  readonly #warnings = new Set<string>();
  readonly #decisions = new Set<string>();
  readonly #depth: number;
  readonly #chosen;
  #advance: Advance | undefined;

  /** `scope` holds what the members leave. */
  constructor(
    private readonly scope: EngineScope,
    private readonly setup: Setup,
    private readonly config: MethodConfig,
    private readonly seed: number,
  ) {
    const { source, corpus } = setup.target;
    this.#depth = frozenDepth(config.settings, source.spec.architecture.layers);
    this.#chosen = corpus.select(config.settings.maxSentenceTokens);
    if (this.#chosen.sentences > 0) return;
    throw new AcclimateError(
      'EMPTY_CORPUS',
      'Every sentence is longer than maxSentenceTokens. Raise it, or set it to null.',
    );
  }

  async run(): Promise<Outcome> {
    const started = performance.now();
    const { source } = this.setup.target;
    const { labelled } = this.setup;
    const { corpus } = this.setup.target;
    const { sequences } = this.#chosen;
    await corpus.share(
      this.config.members.map(({ settings, seed }) => ({ ...settings, sequences, seed: this.seed + seed })),
    );
    await this.#prepareCache();
    const fitted: Fitted[] = [];
    for (const member of this.config.members) fitted.push(await this.#train(member.settings, member.seed));

    const { temperature } = fitted.find(({ keptEpoch }) => keptEpoch > 0) ?? fitted[0];
    const models = fitted.map(({ model }) => model);
    const state = await adaptedState(this.scope, source, this.config, {
      models,
      temperature,
      seed: this.seed,
    });
    try {
      const reports = fitted.map(({ epochs, keptEpoch, diagnostics }, index): MemberReport => {
        const { seed, group } = this.config.members[index];
        return { seed: this.seed + seed, group, epochs, keptEpoch, ...diagnostics };
      });
      const { group, ...first } = reports[0];
      const { documents, sentences, tokens } = this.setup.target.size;
      const { predictions, ...census } = await this.#census(state, fitted);
      const findings = { ...census, ...(await this.#scores(state, fitted[0])) };
      const { team, store } = corpus.resources;
      const spilledBytes = await this.scope.call('measureStore', { store });
      const report: Report = {
        method: this.config.shown.name,
        settings: { ...this.config.shown.settings },
        source: source.spec.source,
        task: source.spec.task,
        ...(source.reader.units && { units: source.reader.units, scheme: source.scheme.name }),
        corpus: {
          documents,
          sentences,
          tokens,
          trainedSentences: this.#chosen.sentences,
          trainedTokens: this.#chosen.tokens,
        },
        ...first,
        seed: this.seed,
        members: reports.length > 1 ? reports : [],
        ...findings,
        ...(labelled && {
          labelled: { documents: labelled.size.documents, sentences: labelled.size.sentences },
        }),
        ...(team.size > 1 && { ranks: team.size }),
        ...(spilledBytes > 0 && { spilledBytes }),
        decisions: [...this.#decisions],
        warnings: [...this.#warnings],
        seconds: {
          total: (performance.now() - started) / 1000,
          train: sum(fitted.flatMap(({ epochs }) => epochs.map(({ seconds }) => seconds))),
          loss: sum(fitted.map(({ lossSeconds }) => lossSeconds)),
        },
      };
      return { state, report, predictions };
    } catch (error) {
      await freeState(state);
      throw error;
    }
  }

  async #prepareCache(): Promise<void> {
    const { cacheFrozen, cacheMegabytes, frozenPrecision, trainingPrecision } = this.config.settings;
    const { source, corpus } = this.setup.target;
    for (const precision of [frozenPrecision, trainingPrecision])
      await warnOfPrecision(source.device, precision ?? undefined, this.#warn);
    const precision = frozenPrecision ?? trainingPrecision ?? source.network.precision;
    const caching = { depth: this.#depth, megabytes: cacheFrozen ? cacheMegabytes : 0, precision };
    for (const each of [corpus, this.setup.labelled]) await each?.useCache(caching);
  }

  readonly #warn = (message: string) => void this.#warnings.add(message);

  #runOf(scope: EngineScope, seed: number): Run {
    const { target, dev, hints, labelled, control } = this.setup;
    const { source, corpus, sourceOutputs, sourceCensus } = target;
    const { sequences, tokens } = this.#chosen;
    const passes = this.config.members.map(
      ({ settings }) => settings.epochs * passesOf({ ...settings, sequences }),
    );
    const total = tokens * sum(passes);
    return {
      ...{ scope, source, corpus, sourceOutputs, sourceCensus, dev, hints, labelled, control },
      journal: this.setup.journal,
      stage: 'method',
      model: source.network.members[0].model,
      sequences,
      depth: this.#depth,
      precision: this.config.settings.trainingPrecision ?? source.network.precision,
      seed: this.seed + seed,
      // The stage starts with the first step, so that what a method prepares is not taken for its pace.
      advance: (tokens, detail) => (this.#advance ??= startStage(control, 'train', total))(tokens, detail),
      warn: this.#warn,
      decide: (message) => void this.#decisions.add(message),
    };
  }

  #train(settings: MethodConfig['settings'], seed: number): Promise<Fitted> {
    return this.scope.nested(async (scope) => {
      const fitted = await this.config.method.fit(this.#runOf(scope, seed), settings);
      for (const handle of [fitted.model, fitted.outputs]) if (handle) this.scope.adopt(scope.keep(handle));
      return fitted;
    });
  }

  async #census(
    state: ModelState,
    fitted: Fitted[],
  ): Promise<Pick<Report, 'entities' | 'classes' | 'collapsed'> & Pick<Outcome, 'predictions'>> {
    const { learnsFrom } = this.config.method;
    if (learnsFrom === 'gold') return { collapsed: false };
    const { target, control, hints, labelled, quotes } = this.setup;
    const { corpus } = target;
    const { precision } = this.#runOf(this.scope, 0);
    const advance = startStage(
      control,
      'check',
      corpus.size.tokens * fitted.filter(({ outputs }) => !outputs).length,
    );
    const all: Outputs[] = [];
    for (const { model, outputs } of fitted)
      all.push(outputs ?? (await corpus.encode(this.scope, model, precision, advance)));
    const [before, after] = [await target.sourceCensus(), { state, outputs: all }];
    const shift = await shiftFrom(this.scope, corpus, before, after);
    const { task } = state.spec;
    const remedy = `Try ${'temperature' in this.config.settings ? 'a lower temperature' : 'a lower learningRate'} or fewer epochs.`;
    // Labels may rightly move the counts any distance, and hints or other views of the text some way.
    const collapsed = !labelled && hasCollapsed(shift);
    if (collapsed || shift.source + shift.adapted === 0 || !(labelled ?? hints ?? learnsFrom))
      warnOfShift(shift, task, remedy).forEach(this.#warn);
    const predictions = quotes
      ? {
          before: await this.#quoted(before),
          after: await this.#quoted(after),
          sampled: corpus.blocks.length === 0,
        }
      : undefined;
    return { [task === 'tagging' ? 'entities' : 'classes']: shift, collapsed, predictions };
  }

  async #quoted(encoded: Encoded): Promise<Predicted[]> {
    const { corpus, quotable } = this.setup.target;
    if (corpus.blocks.length > 0) return predictionsOn(this.scope, corpus, encoded);
    const options = {
      signal: this.setup.control.signal,
      team: corpus.resources.team,
      onWarning: () => undefined,
    };
    const rows: Predicted[] = [];
    for await (const row of predictDocuments(encoded.state, quotable, options)) rows.push(row);
    return rows;
  }

  async #scores(state: ModelState, { diagnostics = {} }: Fitted): Promise<Partial<Report>> {
    const { dev, test, original, control } = this.setup;
    const { method, settings } = this.config;
    const caching = { depth: this.#depth, megabytes: settings.cacheMegabytes };
    const score = async (gold: GoldSet) => {
      const total = (await gold.corpusFor(state)).size.tokens * state.network.members.length;
      return gold.score(state, caching, { advance: startStage(control, 'check', total) });
    };
    const scores: Partial<Report> = {};
    if (dev) scores.dev = (await score(dev)).metrics;
    if (test) {
      const after = await score(test);
      const before = original && (await test.score(original, caching, { lasting: true }));
      const summary = `F1 ${(100 * after.metrics.f1).toFixed(1)}.`;
      scores.test = before
        ? await test.compare(before, after, control.signal)
        : { adapted: after.metrics, summary };
    }
    for (const warning of scores.dev?.warnings ?? []) this.#warn(`In dev: ${warning}`);
    for (const warning of scores.test?.adapted.warnings ?? []) this.#warn(`In test: ${warning}`);
    const gold = dev ?? test;
    return {
      ...scores,
      ...(gold && (await method.diagnose?.(this.#runOf(this.scope, 0), settings, diagnostics, gold))),
    };
  }
}

export function runMethod(setup: Setup, config: MethodConfig, seed: number): Promise<Outcome> {
  return setup.scope.nested((scope) => new Experiment(scope, setup, config, seed).run());
}
