// One recipe, from a source and its corpus to a model and a report.
import type { Session } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { warnOfPrecision } from '../model/open.js';
import { predictDocuments } from '../model/predict.js';
import { freeState, type ModelState } from '../model/state.js';
import type { Hints } from '../pipeline/hints.js';
import type { Predicted } from '../pipeline/outputs.js';
import { sum } from '../pipeline/sequences.js';
import { type Advance, type Control, startStage } from '../progress.js';
import type { Journal } from './resume/journal.js';
import { adaptedState } from './adapted.js';
import { passesOf } from './batches.js';
import { shiftFrom } from './census.js';
import type { Corpus, Outputs } from './corpus.js';
import type { GoldSet } from './gold-set.js';
import { type Encoded, predictionsOn } from './predictions.js';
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
  /** On the text that was trained on, or on a sample of it, by the source and by the adapted model. */
  predictions?: { before: Predicted[]; after: Predicted[]; sampled: boolean } | undefined;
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
    const { corpus } = this.setup.target;
    const { sequences } = this.#chosen;
    await corpus.share(
      this.recipe.members.map(({ settings, seed }) => ({ ...settings, sequences, seed: this.seed + seed })),
    );
    await this.#prepareCache();
    const fitted: Fitted[] = [];
    for (const member of this.recipe.members) fitted.push(await this.#train(member.settings, member.seed));

    const { temperature } = fitted.find(({ keptEpoch }) => keptEpoch > 0) ?? fitted[0];
    const models = fitted.map(({ model }) => model);
    const state = await adaptedState(this.session, source, this.recipe, {
      models,
      temperature,
      seed: this.seed,
    });
    try {
      const reports = fitted.map(({ epochs, keptEpoch, diagnostics }, index): MemberReport => {
        const { seed, group } = this.recipe.members[index];
        return { seed: this.seed + seed, group, epochs, keptEpoch, ...diagnostics };
      });
      const { group, ...first } = reports[0];
      const { documents, sentences, tokens } = this.setup.target.size;
      const { predictions, ...census } = await this.#census(state, fitted);
      const findings = { ...census, ...(await this.#scores(state, fitted[0])) };
      const { team, store } = corpus.home;
      const spilledBytes = await this.session.call('measureStore', { store });
      const report: Report = {
        method: this.recipe.shown.name,
        settings: { ...this.recipe.shown.settings },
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
    const { cacheFrozen, cacheMegabytes, frozenPrecision, trainingPrecision } = this.recipe.settings;
    const { source, corpus } = this.setup.target;
    for (const precision of [frozenPrecision, trainingPrecision])
      await warnOfPrecision(source.device, precision ?? undefined, this.#warn);
    const precision = frozenPrecision ?? trainingPrecision ?? source.network.precision;
    const caching = { depth: this.#depth, megabytes: cacheFrozen ? cacheMegabytes : 0, precision };
    for (const each of [corpus, this.setup.labelled]) await each?.useCache(caching);
  }

  readonly #warn = (message: string) => void this.#warnings.add(message);

  #runOf(session: Session, seed: number): Run {
    const { target, dev, hints, labelled, control } = this.setup;
    const { source, corpus, sourceOutputs, sourceCensus } = target;
    const { sequences, tokens } = this.#chosen;
    const passes = this.recipe.members.map(
      ({ settings }) => settings.epochs * passesOf({ ...settings, sequences }),
    );
    const total = tokens * sum(passes);
    return {
      ...{ session, source, corpus, sourceOutputs, sourceCensus, dev, hints, labelled, control },
      journal: this.setup.journal,
      stage: 'method',
      model: source.network.members[0].model,
      sequences,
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
      for (const handle of [fitted.model, fitted.outputs])
        if (handle) this.session.adopt(session.keep(handle));
      return fitted;
    });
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
    const [before, after] = [await target.sourceCensus(), { state, outputs: all }];
    const shift = await shiftFrom(this.session, corpus, before, after);
    const { task } = state.checkpoint;
    const remedy = `Try ${'temperature' in this.recipe.settings ? 'a lower temperature' : 'a lower learningRate'} or fewer epochs.`;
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
    if (corpus.blocks.length > 0) return predictionsOn(this.session, corpus, encoded);
    const options = { signal: this.setup.control.signal, team: corpus.home.team, onWarning: () => undefined };
    const rows: Predicted[] = [];
    for await (const row of predictDocuments(encoded.state, quotable, options)) rows.push(row);
    return rows;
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
