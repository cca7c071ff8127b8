import { type Metrics, type Scorer, type ScorerOptions, sumOf } from '../scoring/index.js';
import type { Document, Documents, Predicted } from '../text/document.js';
import { finished } from './predict.js';
import type { AnyState } from './state.js';

export interface Evaluation extends Metrics {
  /** The model alone, where it has rules. */
  withoutRules?: Metrics;
}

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
    options: ScorerOptions,
    private readonly minScore?: number,
  ) {
    const scorer = () => state.task.scorer({ names: state.names, outside: state.scheme.outside, ...options });
    this.#bare = scorer();
    this.#ruled = state.rules && scorer();
  }

  /** The documents that have gold to score. */
  async *wanted(documents: Documents): AsyncGenerator<Document> {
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
    this.#bare.add(row.document, finished(row, undefined, this.minScore).prediction);
    this.#ruled?.add(row.document, finished(row, this.state.rules, this.minScore).prediction);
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
