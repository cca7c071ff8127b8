import { z } from 'zod';
import {
  type Data,
  dataSchema,
  type InputOptions,
  inputShape,
  readAll,
  readOptionsOf,
} from '../formats/index.js';
import { parseOptions } from '../options.js';
import { type Decoder, DECODERS } from '../pipeline/backend.js';
import type { Predicted } from '../pipeline/outputs.js';
import { type Metrics, type ScoreOptions, Scorer, scoreShape, sumOf } from '../scoring/index.js';
import type { Document } from '../text/document.js';
import { warnOfSpansOffUnits } from '../model/boundaries.js';
import { modelSchema, withAnyModel } from './load.js';
import type { Model } from '../model/model.js';
import { type LoadOptions, loadShape } from '../model/options.js';
import { predictDocuments, withRules } from '../model/predict.js';
import { type AnyState, namesOf } from '../model/state.js';

export interface EvaluateOptions extends LoadOptions, ScoreOptions, InputOptions {
  model: string | Model;
  /** With gold labels. */
  data: Data;
  decoder?: Decoder | undefined;
}

export interface Evaluation extends Metrics {
  /** The model alone, where it has rules. */
  withoutRules?: Metrics;
}

const schema = z.strictObject({
  model: modelSchema,
  data: dataSchema,
  decoder: z.enum(DECODERS).optional(),
  ...inputShape,
  ...scoreShape,
  ...loadShape,
});

/** Models are seldom right on so many in a row. */
const TOO_MANY_TO_BE_RIGHT = 100;

/** Scores a model's own predictions, with its rules and without. */
export class Evaluator {
  readonly #bare: Scorer;
  readonly #ruled: Scorer | undefined;
  #goldFile: string | undefined;
  #looksPredicted = false;

  constructor(
    private readonly state: AnyState,
    options: ScoreOptions,
    names: readonly string[] = namesOf(state),
  ) {
    const scorer = () => new Scorer(state.spec.task, options, names, state.scheme.outside);
    this.#bare = scorer();
    this.#ruled = state.rules && scorer();
  }

  /** The documents that have gold to score. */
  async *wanted(documents: AsyncIterable<Document> | Iterable<Document>): AsyncGenerator<Document> {
    for await (const document of documents) if (this.wants(document)) yield document;
  }

  /** Those that have none are counted, for the warnings. */
  wants(document: Document): boolean {
    this.#ruled?.wants(document);
    return this.#bare.wants(document);
  }

  add(row: Predicted): void {
    this.#goldFile ??= row.document.origin.file;
    this.#looksPredicted ||= row.document.origin.predicted === true;
    this.#bare.add(row.document, row.prediction);
    this.#ruled?.add(row.document, withRules(row, this.state.rules).prediction);
  }

  result(): Evaluation {
    const bare = this.#bare.result();
    const result = this.#ruled ? { ...this.#ruled.result(), withoutRules: bare } : bare;
    const isOwn = ({ byLabel }: Metrics) => {
      const { gold, predicted, correct } = sumOf(Object.values(byLabel));
      return (
        gold === correct && predicted === correct && (this.#looksPredicted || correct >= TOO_MANY_TO_BE_RIGHT)
      );
    };
    if (this.#goldFile === undefined || ![result, bare].some(isOwn)) return result;
    const warning =
      `${this.#goldFile}: This gold looks like the model's own output, since it equals the predictions throughout. ` +
      'Unless a person has checked it, the score says nothing: correct the file first, or give other gold.';
    return { ...result, warnings: [...result.warnings, warning] };
  }
}

/** Predicts on labelled data, and scores the predictions. */
export async function evaluate(options: EvaluateOptions): Promise<Evaluation> {
  const { model, data, decoder, ...rest } = parseOptions(schema, options);
  const { signal, onProgress } = rest;
  const warnings: string[] = [];
  const onWarning = (message: string) => void warnings.push(message);
  // All gold is read first, so that a fault in it costs no work and progress has a total.
  const reading = { ...readOptionsOf(rest), onWarning };
  const documents = await readAll(data, reading);
  reading.named.check();

  return withAnyModel(model, rest, async (state) => {
    const evaluator = new Evaluator(state, rest);
    await warnOfSpansOffUnits(documents, state.reader, onWarning, signal);
    let total = 0;
    for await (const { text } of evaluator.wanted(documents)) total += text.length;
    const rows = predictDocuments(state, evaluator.wanted(documents), {
      decoder,
      total,
      signal,
      onProgress,
      onWarning,
    });
    for await (const row of rows) evaluator.add(row);
    const result = evaluator.result();
    return { ...result, warnings: [...warnings, ...result.warnings] };
  });
}
