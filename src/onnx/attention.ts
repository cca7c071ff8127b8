// The attention block, and the rotation before it. src/families/blocks.ts says what they compute.
import type { Architecture, Block } from '../families/index.js';
import type { Graph } from './graph.js';
import { type Rows, TO_FLOAT } from './rows.js';

/** Added to the scores of what a token does not see, whose weights are then exactly 0. */
const UNSEEN = -1e30;
const HEADS_FIRST = { perm: [0n, 2n, 1n, 3n] };

export class Attention {
  /** What all layers share, which is made once. */
  readonly #made = new Map<string, string>();

  constructor(
    private readonly graph: Graph,
    private readonly rows: Rows,
    private readonly architecture: Architecture,
  ) {}

  #once(key: string, make: () => string): string {
    const value = this.#made.get(key) ?? make();
    this.#made.set(key, value);
    return value;
  }

  /** [length, length]: i − j */
  get #distances(): string {
    const { graph } = this;
    return this.#once('distances', () => {
      const length = graph.op('Gather', [graph.op('Shape', [this.rows.present]), graph.integers(1)]);
      const places = graph.op('Range', [graph.integers(0), length, graph.integers(1)]);
      return graph.op('Sub', [graph.reshape(places, [-1, 1]), places]);
    });
  }

  #bias(reach: number | undefined): string {
    const { graph } = this;
    const unseen = (flags: string) => graph.op('Mul', [flags, graph.float(UNSEEN)]);
    return this.#once(`bias ${reach}`, () => {
      if (reach === undefined)
        return graph.reshape(unseen(graph.op('Sub', [graph.float(1), this.rows.present])), [0, 1, 1, -1]);
      const far = graph.op('Greater', [graph.op('Abs', [this.#distances]), graph.integers(reach)]);
      return graph.op('Add', [this.#bias(undefined), unseen(graph.op('Cast', [far], TO_FLOAT))]);
    });
  }

  /** For each pair of tokens, one's product with the table's row for their distance. `x` is [batch, heads, length, size]. */
  #byDistance(x: string, table: string, heads: number, isKey: boolean): string {
    const { graph } = this;
    const { distanceRows = [], maxTokens } = this.architecture;
    const rows = this.#once(`rows ${isKey}`, () => {
      const distances = isKey ? graph.op('Neg', [this.#distances]) : this.#distances;
      // Padding may be wider than the longest sequence.
      const places = graph.op('Clip', [
        graph.op('Add', [distances, graph.integers(maxTokens - 1)]),
        graph.integers(0),
        graph.integers(2 * maxTokens - 2),
      ]);
      const pairs = graph.op('Gather', [graph.integers([...distanceRows], 'distance rows'), places]);
      const outer = graph.op('Shape', [x], { end: 2n });
      return graph.op('Expand', [pairs, graph.op('Concat', [outer, graph.integers([1, 1])], { axis: -1n })]);
    });
    const columns = graph.op('Transpose', [graph.reshape(table, [0, heads, -1])], { perm: [1n, 2n, 0n] });
    const products = graph.op('GatherElements', [graph.op('MatMul', [x, columns]), rows], { axis: 3n });
    return isKey ? graph.op('Transpose', [products], { perm: [0n, 1n, 3n, 2n] }) : products;
  }

  attend(
    { heads, scale, reach, width }: Block & { kind: 'attention' },
    [qkv, keys, queries]: string[],
  ): string {
    const { graph, rows } = this;
    const [query, key, value] = [0, 1, 2].map((part) => {
      const own = graph.reshape(graph.slice(qkv, 1, part * width, width), [-1, heads, width / heads]);
      return graph.op('Transpose', [rows.pad(own)], HEADS_FIRST);
    });
    let products = graph.op('MatMul', [query, graph.op('Transpose', [key], { perm: [0n, 1n, 3n, 2n] })]);
    if (keys) products = graph.op('Add', [products, this.#byDistance(query, keys, heads, false)]);
    if (queries) products = graph.op('Add', [products, this.#byDistance(key, queries, heads, true)]);
    const scores = graph.op('Add', [graph.op('Mul', [products, graph.float(scale)]), this.#bias(reach)]);
    const context = graph.op('MatMul', [graph.op('Softmax', [scores]), value]);
    return rows.pack(graph.op('Transpose', [context], HEADS_FIRST), [-1, width]);
  }

  async rotate({ heads, base, width }: Block & { kind: 'rotate' }, qkv: string): Promise<string> {
    const { graph } = this;
    const [hidden, half] = [width / 3, width / 6 / heads];
    const rates = Float32Array.from({ length: half }, (_, index) => 1 / Math.fround(base ** (index / half)));
    const frequencies = await graph.weight(`frequencies.${base}`, rates, [half]);
    const angles = this.#once(`angles ${base}`, () =>
      graph.op('Mul', [
        graph.reshape(graph.op('Cast', [this.rows.positions], TO_FLOAT), [-1, 1, 1]),
        frequencies,
      ]),
    );
    const [cosine, sine] = ['Cos', 'Sin'].map((name) =>
      this.#once(`${name} ${base}`, () => graph.op(name, [angles])),
    );
    const turning = graph.reshape(graph.slice(qkv, 1, 0, 2 * hidden), [0, 2 * heads, 2 * half]);
    const [a, b] = [0, half].map((first) => graph.slice(turning, 2, first, half));
    const halves = [
      graph.op('Sub', [graph.op('Mul', [a, cosine]), graph.op('Mul', [b, sine])]),
      graph.op('Add', [graph.op('Mul', [b, cosine]), graph.op('Mul', [a, sine])]),
    ];
    const turned = graph.reshape(graph.op('Concat', halves, { axis: 2n }), [0, -1]);
    return graph.op('Concat', [turned, graph.slice(qkv, 1, 2 * hidden, hidden)], { axis: 1n });
  }
}
