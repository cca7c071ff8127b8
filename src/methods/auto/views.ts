// Other views of the same text, on which the source should give the same answer. Where it does not, and the other
// view is more like what it was trained on, that answer is the better teacher.
import type { Document, Predicted, Prediction } from '../../text/document.js';
import { recalledPredictions } from '../../training/passes.js';
import type { Run } from '../../training/run.js';

/** A first look takes every so many documents, if that leaves enough. It may show that a view is of no use. */
const FIRST_LOOK = { stride: 4, fewest: 100 };

export class View {
  readonly #found = new Map<number, Prediction>();

  /** `documents` has the other view of each row. */
  constructor(
    private readonly run: Run,
    private readonly rows: Predicted[],
    private readonly documents: Document[],
  ) {}

  /** The source on these rows. No text is run twice, nor one that the view leaves as it was. */
  async of(indices: number[]): Promise<Prediction[]> {
    const { rows, documents } = this;
    const wanted = indices.filter(
      (at) => !this.#found.has(at) && documents[at].text !== rows[at].document.text,
    );
    const found = await recalledPredictions(
      this.run,
      wanted.map((at) => documents[at]),
    );
    for (const [index, at] of wanted.entries()) this.#found.set(at, found[index]);
    return indices.map((at) => this.#found.get(at) ?? rows[at].prediction);
  }
}

/** The rows of a first look, if there is to be one. */
export function firstLook(rows: Predicted[], shortcuts: boolean): number[] | undefined {
  const some = [...rows.keys()].filter((index) => index % FIRST_LOOK.stride === 0);
  return shortcuts && some.length >= FIRST_LOOK.fewest ? some : undefined;
}
