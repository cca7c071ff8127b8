// An architecture's blocks as ONNX nodes.
import type { Activation, Architecture, Block } from '../families/index.js';
import { attend, rotate } from './attention.js';
import type { Graph } from './graph.js';
import type { Rows } from './rows.js';
import type { Weights } from './weights.js';

/** One member of a model, in a graph. */
interface Member {
  graph: Graph;
  rows: Rows;
  architecture: Architecture;
  weights: Weights;
}

/** The engine adds a linear layer's bias in the block after it. onnxruntime does better with it in the product. */
function withBiasesInProducts(given: Block[]): Block[] {
  const blocks = given.map((block) => ({ ...block }));
  for (const block of blocks) {
    const before = block.inputs[0] > 0 ? blocks[block.inputs[0] - 1] : undefined;
    if (before?.kind === 'linear' && block.kind !== 'linear' && 'bias' in block)
      [before.bias, block.bias] = [before.bias ?? block.bias, undefined];
  }
  return blocks;
}

function activate(graph: Graph, name: Activation, input: string): string {
  if (name === 'relu' || name === 'tanh') return graph.op(name === 'relu' ? 'Relu' : 'Tanh', [input]);
  return graph.op('Gelu', [input], { approximate: name === 'gelu' ? 'none' : 'tanh' });
}

async function translate(
  { graph, rows, architecture, weights }: Member,
  block: Block,
  inputs: string[],
): Promise<string> {
  const [x, y] = inputs;
  switch (block.kind) {
    case 'words':
      return weights.largeTable(block.weight, rows.ids);
    case 'positions':
      return graph.op('Gather', [await weights.of(block.weight), rows.positions]);
    case 'types':
      return weights.firstRow(block.weight);
    case 'distances':
      return weights.of(block.weight);
    case 'linear':
      return weights.linear(x, block);
    case 'activate':
      return activate(graph, block.activation, x);
    case 'gate': {
      const [a, b] = [0, block.width].map((first) => graph.slice(x, 1, first, block.width));
      return graph.op('Mul', [activate(graph, block.activation, a), b]);
    }
    case 'dropout':
      return x;
    case 'add':
      return graph.op('Add', [x, y]);
    case 'norm': {
      const biased = block.bias ? graph.op('Add', [x, await weights.firstRow(block.bias)]) : x;
      const own = [await weights.of(block.weight), ...(block.shift ? [await weights.of(block.shift)] : [])];
      const sum = y ? graph.op('Add', [biased, y]) : biased;
      return graph.op('LayerNormalization', [sum, ...own], { epsilon: block.epsilon });
    }
    case 'rotate':
      return rotate(graph, rows, block, x);
    case 'attention':
      return attend(graph, rows, architecture, block, inputs);
    case 'units':
      // The graph cannot know a tagger's units, so it labels every token.
      return architecture.reads === 'tokens' ? x : rows.firsts(x);
    case 'mean':
      return rows.means(x);
    case 'neighbours': {
      const { reach, width } = block;
      const padded = graph.reshape(rows.padWithZeros(x), [0, 0, -1, 1]);
      // A negative pad cuts.
      const shifted = Array.from({ length: 2 * reach + 1 }, (_, index) =>
        graph.op('Pad', [padded, graph.integers([0, reach - index, 0, 0, 0, index - reach, 0, 0])]),
      );
      return rows.pack(graph.op('Concat', shifted, { axis: 3n }), [-1, width]);
    }
  }
}

/** Gives the last stage's output. The first stage of all takes no `input`. */
export async function translateStages(
  member: Member,
  stages: Architecture['stages'],
  input = '',
): Promise<string> {
  for (const { blocks } of stages) {
    const values = [input];
    for (const block of withBiasesInProducts(blocks)) {
      const inputs = block.inputs.map((index) => values[index] ?? '');
      values.push(await translate(member, block, inputs));
    }
    input = values[values.length - 1];
  }
  return input;
}
