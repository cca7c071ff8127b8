// The attention block, and the rotation before it. src/families/blocks.ts says what they compute.
import type { Architecture, Block } from '../families/index.js';
import { type Graph, TO_FLOAT } from './graph.js';
import type { Rows } from './rows.js';

/** Added to the scores of what a token does not see, whose weights are then exactly 0. */
const UNSEEN = -1e30;
/** A model that reads more tokens than this attends with a few queries at a time, so that memory grows linearly. */
const MOST_WHOLE = 1024;
const QUERIES = 128;

/** Takes some of a value's places, which lie along `axis`. */
type Cut = (value: string, axis: number) => string;
const WHOLE: Cut = (value) => value;

export function attend(
  graph: Graph,
  rows: Rows,
  { maxTokens, distanceRows = new Int32Array() }: Architecture,
  { heads, scale, reach, width }: Block & { kind: 'attention' },
  [qkv, ...byDistance]: string[],
): string {
  const transposed = (value: string, ...order: number[]) =>
    graph.op('Transpose', [value], { perm: order.map(BigInt) });
  const padded = (part: number) => rows.pad(graph.reshape(qkv, [-1, heads, width / heads]), part, 3);
  // [batch, heads, length, size] each.
  const [query, key, value] = [0, 1, 2].map((part) => () => transposed(padded(part), 0, 2, 1, 3));
  // Each query's products with the keys of all distances, and each key's with their queries.
  const [ofQueries, ofKeys] = [query, key].map((own, term) => {
    const table = byDistance[term] && transposed(graph.reshape(byDistance[term], [0, heads, -1]), 1, 2, 0);
    return table && graph.op('MatMul', [own(), table]);
  });
  const [queries, keys, values] = [query(), transposed(padded(1), 0, 2, 3, 1), value()];
  const unseen = (flags: string) => graph.op('Mul', [flags, graph.float(UNSEEN)]);
  const padding = graph.reshape(unseen(graph.op('Sub', [graph.float(1), rows.present])), [0, 1, 1, -1]);
  const length = () => graph.op('Gather', [graph.op('Shape', [rows.present]), graph.integers(1)]);

  function contextOf(asking: Cut, seen: Cut): string {
    /** [queries, keys]: i − j */
    const distances = () => {
      const places = graph.op('Range', [graph.integers(0), length(), graph.integers(1)]);
      return graph.op('Sub', [graph.reshape(asking(places, 0), [-1, 1]), seen(places, 0)]);
    };
    const atDistances = (products: string, pairs: string) => {
      // Padding may be wider than the longest sequence.
      const shifted = graph.op('Add', [pairs, graph.integers(maxTokens - 1)]);
      const places = graph.op('Clip', [shifted, graph.integers(0), graph.integers(2 * maxTokens - 2)]);
      const found = graph.op('Gather', [graph.integers([...distanceRows], 'distance rows'), places]);
      const outer = [graph.op('Shape', [rows.present], { end: 1n }), graph.integers([heads, 1, 1])];
      const indices = graph.op('Expand', [found, graph.op('Concat', outer, { axis: -1n })]);
      return graph.op('GatherElements', [products, indices], { axis: 3n });
    };
    let products = graph.op('MatMul', [asking(queries, 2), seen(keys, 3)]);
    if (ofQueries) products = graph.op('Add', [products, atDistances(asking(ofQueries, 2), distances())]);
    if (ofKeys) {
      const turned = atDistances(seen(ofKeys, 2), transposed(distances(), 1, 0));
      products = graph.op('Add', [products, transposed(turned, 0, 1, 3, 2)]);
    }
    let bias = seen(padding, 3);
    if (reach !== undefined) {
      const far = graph.op('Greater', [graph.op('Abs', [distances()]), graph.integers(reach)]);
      bias = graph.op('Add', [bias, unseen(graph.op('Cast', [far], TO_FLOAT))]);
    }
    const scores = graph.op('Add', [graph.op('Mul', [products, graph.float(scale)]), bias]);
    return graph.op('MatMul', [graph.op('Softmax', [scores]), seen(values, 2)]);
  }

  function inTurns(): string {
    const turns = graph.op('Div', [
      graph.op('Add', [length(), graph.integers(QUERIES - 1)]),
      graph.integers(QUERIES),
    ]);
    return graph.joined(turns, 2, (turn) => {
      const first = graph.op('Mul', [turn, graph.integers([QUERIES])]);
      const place = (offset: number) =>
        graph.op('Max', [graph.op('Add', [first, graph.integers(offset)]), graph.integers(0)]);
      const within =
        (margin: number): Cut =>
        (whole, axis) =>
          graph.op('Slice', [whole, place(-margin), place(QUERIES + margin), graph.integers([axis])]);
      return contextOf(within(0), reach === undefined ? WHOLE : within(reach));
    });
  }

  const context = maxTokens > MOST_WHOLE ? inTurns() : contextOf(WHOLE, WHOLE);
  return rows.pack(transposed(context, 0, 2, 1, 3), [-1, width]);
}

export async function rotate(
  graph: Graph,
  rows: Rows,
  { heads, base, width }: Block & { kind: 'rotate' },
  qkv: string,
): Promise<string> {
  const [hidden, half] = [width / 3, width / 6 / heads];
  const rates = Float32Array.from({ length: half }, (_, index) => 1 / Math.fround(base ** (index / half)));
  const positions = graph.reshape(graph.op('Cast', [rows.positions], TO_FLOAT), [-1, 1, 1]);
  const angles = graph.op('Mul', [positions, await graph.weight(`frequencies.${base}`, rates, [half])]);
  const [cosine, sine] = ['Cos', 'Sin'].map((name) => graph.op(name, [angles]));
  const turning = graph.reshape(graph.slice(qkv, 1, 0, 2 * hidden), [0, 2 * heads, 2 * half]);
  const [a, b] = [0, half].map((first) => graph.slice(turning, 2, first, half));
  const halves = [
    graph.op('Sub', [graph.op('Mul', [a, cosine]), graph.op('Mul', [b, sine])]),
    graph.op('Add', [graph.op('Mul', [b, cosine]), graph.op('Mul', [a, sine])]),
  ];
  const turned = graph.reshape(graph.op('Concat', halves, { axis: 2n }), [0, -1]);
  return graph.op('Concat', [turned, graph.slice(qkv, 1, 2 * hidden, hidden)], { axis: 1n });
}
