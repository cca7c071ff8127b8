// One recipe, from a source and its corpus to a model and a report.
import type { Manifest } from '../checkpoint/index.js';
import type { Member, Session } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { warnOfPrecision } from '../model/open.js';
import { freeState, type ModelState } from '../model/state.js';
import type { Hints } from '../pipeline/hints.js';
import type { Predicted } from '../pipeline/outputs.js';
import { sum } from '../pipeline/sequences.js';
import { type Advance, type Control, startStage } from '../progress.js';
import type { Journal } from './resume/journal.js';
import { compareCensuses, takeCensus } from './census.js';
import type { Corpus, Outputs } from './corpus.js';
import type { GoldSet } from './gold-set.js';
import { predictionsOn } from './predictions.js';
import type { Recipe } from './recipe.js';
import { hasCollapsed, type MemberReport, type Report, warnOfShift } from './report.js';
import type { Fitted, Run } from './run.js';
import { frozenDepth } from './settings.js';
import type { Target } from './target.js';

/** What all runs on one corpus share. */
export interface Setup {
  session: Session;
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
  /** On the text that was trained on, by the source and by the adapted model. */
  predictions?: Record<'before' | 'after', Predicted[]> | undefined;
}

export function checkFit({ method, settings }: Recipe, { checkpoint, network }: ModelState): void {
  if (!method.tasks.includes(checkpoint.task)) {
    const [kind, other] = checkpoint.task === 'tagging' ? ['tagger', 'ptst'] : ['classifier', 'prototypes'];
    throw new AcclimateError(
      'WRONG_TASK',
      `The method ${method.name} is not for a ${kind}. Use ${other} or teacher-student.`,
    );
  }
  if (network.members.length > 1) {
    throw new AcclimateError(
      'MODEL_UNSUPPORTED',
      'An ensemble cannot be trained further. Give one of its members, such as its folder members/0.',
    );
  }
  frozenDepth(settings, checkpoint.architecture.layers);
}

class Experiment {
  readonly #warnings = new Set<string>();
  readonly #decisions = new Set<string>();
  readonly #depth: number;
  readonly #chosen;
  #advance: Advance | undefined;

  /** `session` holds what the members leave. */
  constructor(
    private readonly session: Session,
    private readonly setup: Setup,
    private readonly recipe: Recipe,
    private readonly seed: number,
  ) {
    const { source, corpus } = setup.target;
    this.#depth = frozenDepth(recipe.settings, source.checkpoint.architecture.layers);
    this.#chosen = corpus.select(recipe.settings.maxSentenceTokens);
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
    await this.#prepareCache();
    const fitted: Fitted[] = [];
    for (const member of this.recipe.members) fitted.push(await this.#train(member.settings, member.seed));

    const state = await this.#stateOf(fitted);
    try {
      const reports = fitted.map(({ epochs, keptEpoch, diagnostics }, index): MemberReport => {
        const { seed, group } = this.recipe.members[index];
        return { seed: this.seed + seed, group, epochs, keptEpoch, ...diagnostics };
      });
      const { group, ...first } = reports[0];
      const { documents, sentences, tokens } = this.setup.target.size;
      const { predictions, ...census } = await this.#census(state, fitted);
      const findings = { ...census, ...(await this.#scores(state, fitted[0])) };
      const report: Report = {
        method: this.#shown.name,
        settings: { ...this.#shown.settings },
        source: source.checkpoint.source,
        task: source.checkpoint.task,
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
    const { cacheFrozen, cacheMegabytes, frozenPrecision, trainingPrecision } = this.recipe.settings;
    const { source, corpus } = this.setup.target;
    for (const precision of [frozenPrecision, trainingPrecision])
      await warnOfPrecision(source.device, precision ?? undefined, this.#warn);
    const precision = frozenPrecision ?? trainingPrecision ?? source.network.precision;
    const caching = { depth: this.#depth, megabytes: cacheFrozen ? cacheMegabytes : 0, precision };
    for (const each of [corpus, this.setup.labelled]) await each?.useCache(caching);
  }

  get #shown() {
    return this.recipe.shown ?? { name: this.recipe.method.name, settings: this.recipe.settings };
  }

  readonly #warn = (message: string) => void this.#warnings.add(message);

  #runOf(session: Session, seed: number): Run {
    const { target, dev, hints, labelled, control } = this.setup;
    const { source, corpus, sourceOutputs, sourceCensus } = target;
    const total = this.#chosen.tokens * sum(this.recipe.members.map(({ settings }) => settings.epochs));
    return {
      ...{ session, source, corpus, sourceOutputs, sourceCensus, dev, hints, labelled, control },
      journal: this.setup.journal,
      stage: 'method',
      guarded: false,
      model: source.network.members[0].model,
      sequences: this.#chosen.sequences,
      depth: this.#depth,
      precision: this.recipe.settings.trainingPrecision ?? source.network.precision,
      seed: this.seed + seed,
      // The stage starts with the first step, so that what a method prepares is not taken for its pace.
      advance: (tokens, detail) => (this.#advance ??= startStage(control, 'train', total))(tokens, detail),
      warn: this.#warn,
      decide: (message) => void this.#decisions.add(message),
    };
  }

  #train(settings: Recipe['settings'], seed: number): Promise<Fitted> {
    return this.session.nested(async (session) => {
      const fitted = await this.recipe.method.fit(this.#runOf(session, seed), settings);
      for (const handle of [fitted.model, ...(fitted.outputs ?? [])])
        this.session.adopt(session.keep(handle));
      return fitted;
    });
  }

  async #stateOf(fitted: Fitted[]): Promise<ModelState> {
    const { session, recipe } = this;
    const { source } = this.setup.target;
    const scheme = session.keep(await session.make('createScheme', source.scheme.tables));
    const members = fitted.map(({ model }, index): Member => ({
      model: session.keep(model),
      group: recipe.members[index].group,
    }));
    const settings = { ...this.#shown.settings } as Manifest['settings'];
    return {
      ...source,
      checkpoint: { ...source.checkpoint, bare: false },
      reader: { ...source.reader, tokenizer: source.reader.tokenizer.share() },
      network: {
        ...source.network,
        members,
        scheme,
        sharedDepth: this.#depth,
        temperature: (fitted.find(({ keptEpoch }) => keptEpoch > 0) ?? fitted[0]).temperature,
      },
      origin: { source: source.checkpoint.source, method: this.#shown.name, settings, seed: this.seed },
    };
  }

  async #census(
    state: ModelState,
    fitted: Fitted[],
  ): Promise<Pick<Report, 'entities' | 'classes' | 'collapsed'> & Pick<Outcome, 'predictions'>> {
    const { learnsFrom } = this.recipe.method;
    if (learnsFrom === 'gold') return { collapsed: false };
    const { target, control, hints, labelled, quotes } = this.setup;
    const { corpus } = target;
    const { precision } = this.#runOf(this.session, 0);
    const advance = startStage(
      control,
      'check',
      corpus.size.tokens * fitted.filter(({ outputs }) => !outputs).length,
    );
    const all: Outputs[] = [];
    for (const { model, outputs } of fitted)
      all.push(outputs ?? (await corpus.encode(this.session, model, precision, advance)));
    const shift = await compareCensuses(
      await target.sourceCensus(),
      await takeCensus(this.session, state, corpus, all),
      state,
    );
    const { task } = state.checkpoint;
    const remedy = `Try ${'temperature' in this.recipe.settings ? 'a lower temperature' : 'a lower learningRate'} or fewer epochs.`;
    // Labels may rightly move the counts any distance, and hints or other views of the text some way.
    const collapsed = !labelled && hasCollapsed(shift);
    if (collapsed || shift.source + shift.adapted === 0 || !(labelled ?? hints ?? learnsFrom))
      warnOfShift(shift, task, remedy).forEach(this.#warn);
    const predictions = quotes
      ? {
          before: await predictionsOn(this.session, target.source, corpus, [await target.sourceOutputs()]),
          after: await predictionsOn(this.session, state, corpus, all),
        }
      : undefined;
    return { [task === 'tagging' ? 'entities' : 'classes']: shift, collapsed, predictions };
  }

  async #scores(state: ModelState, { diagnostics = {} }: Fitted): Promise<Partial<Report>> {
    const { dev, test, original, control } = this.setup;
    const { method, settings } = this.recipe;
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
      ...(gold && (await method.diagnose?.(this.#runOf(this.session, 0), settings, diagnostics, gold))),
    };
  }
}

export function runRecipe(setup: Setup, recipe: Recipe, seed: number): Promise<Outcome> {
  return setup.session.nested((session) => new Experiment(session, setup, recipe, seed).run());
}
