// Labelled text that models are scored on and never trained on: `dev` and `test`.
import type { Handle } from '../engine/index.js';
import { type Evaluation, Evaluator } from '../api/evaluate.js';
import { withRules } from '../model/predict.js';
import { type ModelState, namesOf } from '../model/state.js';
import type { Reader } from '../pipeline/blocks.js';
import type { Predicted } from '../pipeline/outputs.js';
import type { Advance } from '../progress.js';
import { type Interval, pairedBootstrap, type ScoreOptions, Scorer } from '../scoring/index.js';
import type { Document } from '../text/document.js';
import { type Caching, Corpus, type Resources, type Outputs } from './corpus.js';
import { predictionsOn } from './predictions.js';

export interface Scored {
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
    readonly options: ScoreOptions,
    /** With any that were added, so that the source and the result get the same kind of score. */
    private readonly names: readonly string[],
  ) {}

  /** Fails now if the gold could not score a model of this kind. */
  static async open(
    resources: Resources,
    documents: Document[],
    state: ModelState,
    options: ScoreOptions,
  ): Promise<GoldSet> {
    const scorer = new Scorer(state.spec.task, options, namesOf(state), state.scheme.outside);
    for (const document of documents) scorer.add(document, undefined);
    scorer.result();
    const set = new GoldSet(resources, documents, options, namesOf(state));
    await set.corpusFor(state);
    return set;
  }

  async corpusFor(state: ModelState): Promise<Corpus> {
    const { reader } = state;
    const same = ({ reader: other }: { reader: Reader }) =>
      (
        [
          'tokenizer',
          'units',
          'maxTokens',
          'targetSentence',
          'needsTarget',
          'cuts',
          'respaced',
          'runOn',
        ] as const
      ).every((key) => other[key] === reader[key]);
    const found = this.#corpora.find(same);
    if (found) return found.corpus;
    const wanted = new Evaluator(state, this.options, this.names).wanted(this.documents);
    const corpus = await Corpus.read(this.resources, wanted, reader);
    this.#corpora.push({ reader, corpus });
    return corpus;
  }

  /** Of a model that will not change, such as the source. They are computed once. */
  async lastingOutputs(state: ModelState, model: Handle<'model'>): Promise<Outputs> {
    const corpus = await this.corpusFor(state);
    const known = this.#lasting.get(model) ?? new Map<Corpus, Outputs>();
    const outputs =
      known.get(corpus) ?? (await corpus.encode(this.resources.scope, model, state.network.precision));
    this.#lasting.set(model, known.set(corpus, outputs));
    return outputs;
  }

  /** `caching` is of stages that the model shares with every other that is scored here. */
  async score(
    state: ModelState,
    caching: Omit<Caching, 'precision'>,
    { lasting = false, advance }: { lasting?: boolean; advance?: Advance } = {},
  ): Promise<Scored> {
    const { members, precision } = state.network;
    const corpus = await this.corpusFor(state);
    await corpus.useCache({ ...caching, precision });
    return this.resources.scope.nested(async (scope) => {
      const outputs = [];
      for (const { model } of members) {
        outputs.push(
          await (lasting
            ? this.lastingOutputs(state, model)
            : corpus.encode(scope, model, precision, advance)),
        );
      }
      const rows = await predictionsOn(scope, corpus, { state, outputs });
      const evaluator = new Evaluator(state, this.options, this.names);
      for (const document of this.documents) evaluator.wants(document);
      for (const row of rows) evaluator.add(row);
      return { state, rows, metrics: evaluator.result() };
    });
  }

  async compare(before: Scored, after: Scored, signal: AbortSignal | undefined): Promise<Comparison> {
    const earlier = new Map(
      before.rows.map((row) => [row.document, withRules(row, before.state.rules).prediction]),
    );
    const pairs = after.rows.flatMap((row) => {
      const prediction = earlier.get(row.document);
      return prediction
        ? [
            {
              document: row.document,
              before: prediction,
              after: withRules(row, after.state.rules).prediction,
            },
          ]
        : [];
    });
    const newScorer = () =>
      new Scorer(after.state.spec.task, this.options, this.names, after.state.scheme.outside);
    const [source, adapted] = [before.metrics, after.metrics];
    const spread = await pairedBootstrap(pairs, newScorer, adapted, signal);
    const result = { source, adapted, difference: adapted.f1 - source.f1, ...spread };
    return { ...result, summary: summarize(result) };
  }
}

function summarize({
  source,
  adapted,
  difference,
  interval: [low, high],
}: Omit<Comparison, 'summary'>): string {
  const points = (f1: number) => (100 * f1).toFixed(1);
  const signed = (f1: number) => (f1 < 0 ? '' : '+') + points(f1);
  const verdict =
    low > 0 ? 'better than the source' : high < 0 ? 'worse than the source' : 'no clear difference';
  const bare = adapted.withoutRules ? `; ${points(adapted.withoutRules.f1)} without rules` : '';
  const change = `${signed(difference)}, 95% interval ${signed(low)} to ${signed(high)}${bare}`;
  return `F1 ${points(source.f1)} → ${points(adapted.f1)} (${change}): ${verdict}.`;
}
