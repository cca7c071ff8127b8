// Labelled text that models are scored on and never trained on: `dev` and `test`.
import type { Handle } from '../engine/index.js';
import { type Evaluation, Evaluator } from '../model/evaluator.js';
import { withRules } from '../model/predict.js';
import type { ModelState } from '../model/state.js';
import type { Reader } from '../pipeline/blocks.js';
import type { Advance } from '../progress.js';
import { type Interval, pairedBootstrap, type ScorerOptions } from '../scoring/index.js';
import { points, signed } from '../text/display.js';
import type { Document, Predicted } from '../text/document.js';
import { type Caching, Corpus, type Outputs, type Resources } from './corpus.js';
import { predictionsOn } from './predictions.js';

export interface ScoredModel {
  state: ModelState;
  metrics: Evaluation;
  rows: Predicted[];
}

export interface Comparison extends Interval {
  /** With any rules that it came with, and without those of the call. */
  source: Evaluation;
  adapted: Evaluation;
  /** In F1. */
  difference: number;
  /** All of this in one line. */
  summary: string;
}

export class GoldSet {
  readonly #corpora: { reader: Reader; corpus: Corpus }[] = [];
  readonly #lasting = new Map<Handle<'model'>, Map<Corpus, Outputs>>();

  private constructor(
    private readonly resources: Resources,
    private readonly documents: Document[],
    /** With any names that were added, so that the source and the result get the same kind of score. */
    readonly options: ScorerOptions,
  ) {}

  /** Fails now if the gold could not score a model of this kind. */
  static async open(
    resources: Resources,
    documents: Document[],
    state: ModelState,
    given: ScorerOptions,
  ): Promise<GoldSet> {
    const options = { ...given, names: state.names, outside: state.scheme.outside };
    const scorer = state.task.scorer(options);
    for (const document of documents) scorer.add(document, undefined);
    scorer.result();
    const set = new GoldSet(resources, documents, options);
    await set.corpusFor(state);
    return set;
  }

  async corpusFor(state: ModelState): Promise<Corpus> {
    const { reader } = state;
    const keys = Object.keys(reader) as (keyof Reader)[];
    const same = ({ reader: other }: { reader: Reader }) =>
      keys.length === Object.keys(other).length && keys.every((key) => other[key] === reader[key]);
    const found = this.#corpora.find(same);
    if (found) return found.corpus;
    const wanted = new Evaluator(state, this.options).wanted(this.documents);
    const corpus = await Corpus.read(this.resources, wanted, reader);
    this.#corpora.push({ reader, corpus });
    return corpus;
  }

  /** Of a model that will not change, such as the source. They are computed once. */
  async lastingOutputs(state: ModelState, model: Handle<'model'>, advance?: Advance): Promise<Outputs> {
    const corpus = await this.corpusFor(state);
    const known = this.#lasting.get(model) ?? new Map<Corpus, Outputs>();
    const outputs =
      known.get(corpus) ??
      (await corpus.encode(this.resources.scope, model, state.network.precision, advance));
    this.#lasting.set(model, known.set(corpus, outputs));
    return outputs;
  }

  /** `caching` is of stages that all models scored here share. With `tuning`, the model gets the thresholds that do best here. */
  async score(
    state: ModelState,
    caching: Omit<Caching, 'precision'>,
    { lasting, tuning, advance }: { lasting?: boolean; tuning?: boolean; advance?: Advance } = {},
  ): Promise<ScoredModel> {
    const { members, precision } = state.network;
    const corpus = await this.corpusFor(state);
    await corpus.useCache({ ...caching, precision });
    return this.resources.scope.nested(async (scope) => {
      const outputs = [];
      for (const { model } of members) {
        outputs.push(
          await (lasting
            ? this.lastingOutputs(state, model, advance)
            : corpus.encode(scope, model, precision, advance)),
        );
      }
      let rows = await predictionsOn(scope, corpus, { state, outputs });
      if (tuning && state.task.thresholdsOn) {
        state = { ...state, thresholds: state.task.thresholdsOn(rows, this.options) };
        rows = await predictionsOn(scope, corpus, { state, outputs });
      }
      const evaluator = new Evaluator(state, this.options);
      for (const document of this.documents) evaluator.wants(document);
      for (const row of rows) evaluator.add(row);
      return { state, rows, metrics: evaluator.result() };
    });
  }

  async compare(
    before: ScoredModel,
    after: ScoredModel,
    signal: AbortSignal | undefined,
  ): Promise<Comparison> {
    const finalOf = ({ rows, state }: ScoredModel) => rows.map((row) => withRules(row, state.rules));
    const earlier = new Map(finalOf(before).map(({ document, prediction }) => [document, prediction]));
    const pairs = finalOf(after).flatMap(({ document, prediction }) => {
      const own = earlier.get(document);
      return own ? [{ document, before: own, after: prediction }] : [];
    });
    const newScorer = () => after.state.task.scorer(this.options);
    const [source, adapted] = [before.metrics, after.metrics];
    const spread = await pairedBootstrap(pairs, newScorer, adapted, signal);
    const result = { source, adapted, difference: adapted.f1 - source.f1, ...spread };
    return { ...result, summary: summarize(result) };
  }
}

export function summarize({
  source,
  adapted,
  difference,
  interval: [low, high],
}: Omit<Comparison, 'summary'>): string {
  const verdict =
    low > 0 ? 'better than the source' : high < 0 ? 'worse than the source' : 'no clear difference';
  const bare = adapted.withoutRules ? `; ${points(adapted.withoutRules.f1)} without rules` : '';
  const change = `${signed(difference)}, 95% interval ${signed(low)} to ${signed(high)}${bare}`;
  return `F1 ${points(source.f1)} → ${points(adapted.f1)} (${change}): ${verdict}.`;
}
