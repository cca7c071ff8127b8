// The graph takes and gives padded batches, as transformers does, and drops the padding in between: the hidden
// states are [tokens, width], and only the blocks that look along a sequence see it again.
import { type Graph, TO_FLOAT } from './graph.js';

export class Rows {
  /** [tokens] each. */
  readonly ids: string;
  readonly positions: string;
  /** [batch, length]: 1 for a token, and 0 for padding. */
  readonly present: string;
  /** [tokens]: each token's place in the flattened batch. */
  readonly #places: string;
  /** [batch, length]: each place's token. Padding gets a neighbour's. */
  readonly #rows: string;

  constructor(
    private readonly graph: Graph,
    firstPosition: number,
    ids: string,
    mask: string,
  ) {
    const flatMask = graph.reshape(mask, [-1]);
    const countFrom = (first: number, flags: string, axis: number) =>
      graph.op('Add', [graph.op('CumSum', [flags, graph.integers(axis)]), graph.integers(first - 1)]);
    this.#places = graph.reshape(graph.op('NonZero', [flatMask]), [-1]);
    this.#rows = graph.op('Reshape', [countFrom(0, flatMask, 0), graph.op('Shape', [mask])]);
    this.ids = this.pack(ids, [-1]);
    this.positions = this.pack(countFrom(firstPosition, mask, 1), [-1]);
    this.present = graph.op('Cast', [mask], TO_FLOAT);
  }

  /** From [batch, length, …], which `flatShape` makes [batch · length, …], to [tokens, …]. */
  pack(padded: string, flatShape: number[]): string {
    return this.graph.op('Gather', [this.graph.reshape(padded, flatShape), this.#places]);
  }

  /** From [tokens, …] to [batch, length, …]. Where each token has several rows, it takes one `part` of them. */
  pad(packed: string, part = 0, parts = 1): string {
    const { graph } = this;
    const firsts = graph.op('Mul', [this.#rows, graph.integers(parts)]);
    return graph.op('Gather', [packed, graph.op('Add', [firsts, graph.integers(part)])]);
  }

  /** The same for a matrix, with zeros for padding. */
  padWithZeros(packed: string): string {
    return this.graph.op('Mul', [this.pad(packed), this.graph.reshape(this.present, [0, 0, 1])]);
  }

  /** Each sequence's first row. */
  firsts(packed: string): string {
    const { graph } = this;
    return graph.op('Gather', [packed, graph.op('Gather', [this.#rows, graph.integers(0)], { axis: 1n })]);
  }

  /** Each sequence's mean row. */
  means(packed: string): string {
    const { graph } = this;
    const along = graph.integers([1]);
    const sums = graph.op('ReduceSum', [this.padWithZeros(packed), along]);
    return graph.op('Div', [
      graph.op('Squeeze', [sums, along]),
      graph.op('ReduceSum', [this.present, along]),
    ]);
  }
}
