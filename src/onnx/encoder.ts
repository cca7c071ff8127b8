// A model's stages as ONNX nodes. The graph takes and gives padded batches, as transformers does, and drops the
// padding in between: the hidden states are [tokens, hidden], and only attention sees sentences.
import type { Architecture } from '../checkpoint/index.js';
import { DataType, type Graph } from './graph.js';
import type { Modules } from './modules.js';

/** Added to the attention scores of padding, whose weights are then exactly 0. */
const UNSEEN = -1e30;

export class Encoder {
  /** [tokens]: each token's place in the flattened batch. */
  readonly #places: string;
  /** [batch, length]: each place's token. Padding gets a neighbour's. */
  readonly #rows: string;
  /** [batch, 1, 1, length] */
  readonly #attentionBias: string;
  readonly #ids: string;
  readonly #positions: string;

  constructor(
    private readonly graph: Graph,
    private readonly architecture: Architecture,
    ids: string,
    mask: string,
  ) {
    const flatMask = graph.reshape(mask, [-1]);
    this.#places = graph.reshape(graph.op('NonZero', [flatMask]), [-1]);
    const countFrom = (first: number, flags: string, axis: number) =>
      graph.op('Add', [graph.op('CumSum', [flags, graph.integers(axis)]), graph.integers(first - 1)]);
    this.#rows = graph.op('Reshape', [countFrom(0, flatMask, 0), graph.op('Shape', [mask])]);
    this.#ids = this.#pack(ids, [-1]);
    this.#positions = this.#pack(countFrom(architecture.firstPosition, mask, 1), [-1]);
    const padding = graph.op('Sub', [
      graph.float(1),
      graph.op('Cast', [mask], { to: BigInt(DataType.FLOAT) }),
    ]);
    this.#attentionBias = graph.reshape(graph.op('Mul', [padding, graph.float(UNSEEN)]), [0, 1, 1, -1]);
  }

  /** Stage 0 is the embeddings, which take no `states`, and each layer is one more. */
  stage(modules: Modules, stage: number, states: string): Promise<string> {
    return stage === 0 ? this.#embed(modules) : this.#layer(modules, `layers.${stage - 1}`, states);
  }

  /** A tagger's logits [batch, length, labels], or a classifier's [batch, labels]. */
  async head(modules: Modules, states: string): Promise<string> {
    const { graph } = this;
    const { pooling, hidden } = this.architecture;
    if (pooling === 'none')
      return graph.op('Gather', [await modules.linear('head.output', states, hidden), this.#rows]);
    const firsts = graph.op('Gather', [
      states,
      graph.op('Gather', [this.#rows, graph.integers(0)], { axis: 1n }),
    ]);
    const pooled = this.#activate(pooling, await modules.linear('head.dense', firsts, hidden));
    return modules.linear('head.output', pooled, hidden);
  }

  async #embed(modules: Modules): Promise<string> {
    const { graph } = this;
    let words = await modules.largeTable('embeddings.word', this.#ids);
    // Every token has the first type.
    if (this.architecture.tokenTypes > 0)
      words = graph.op('Add', [words, await modules.table('embeddings.type', graph.integers(0))]);
    return modules.norm('embeddings.norm', [
      words,
      await modules.table('embeddings.position', this.#positions),
    ]);
  }

  async #layer(modules: Modules, name: string, states: string): Promise<string> {
    const { hidden, intermediate, activation } = this.architecture;
    const linear = (module: string, input: string, width = hidden) =>
      modules.largeLinear(`${name}.${module}`, input, width);
    const context = this.#attend(
      await linear('query', states),
      await linear('key', states),
      await linear('value', states),
    );
    const attended = await modules.norm(`${name}.attention_norm`, [
      await linear('attention_output', context),
      states,
    ]);
    const expanded = this.#activate(activation, await linear('expand', attended));
    return modules.norm(`${name}.output_norm`, [await linear('contract', expanded, intermediate), attended]);
  }

  #attend(query: string, key: string, value: string): string {
    const { graph } = this;
    const { hidden, heads } = this.architecture;
    const headsFirst = [0n, 2n, 1n, 3n];
    // From [tokens, hidden], through [batch, length, heads, hidden / heads].
    const byHead = (states: string, perm: bigint[]) => {
      const padded = graph.op('Gather', [graph.reshape(states, [-1, heads, hidden / heads]), this.#rows]);
      return graph.op('Transpose', [padded], { perm });
    };
    const products = graph.op('MatMul', [byHead(query, headsFirst), byHead(key, [0n, 2n, 3n, 1n])]);
    const scores = graph.op('Mul', [products, graph.float(Math.sqrt(heads / hidden))]);
    const weights = graph.op('Softmax', [graph.op('Add', [scores, this.#attentionBias])]);
    const context = graph.op('MatMul', [weights, byHead(value, headsFirst)]);
    return this.#pack(graph.op('Transpose', [context], { perm: headsFirst }), [-1, hidden]);
  }

  #activate(name: Architecture['activation'] | 'tanh', input: string): string {
    if (name === 'relu' || name === 'tanh') return this.graph.op(name === 'relu' ? 'Relu' : 'Tanh', [input]);
    return this.graph.op('Gelu', [input], { approximate: name === 'gelu' ? 'none' : 'tanh' });
  }

  #pack(padded: string, flatShape: number[]): string {
    return this.graph.op('Gather', [this.graph.reshape(padded, flatShape), this.#places]);
  }
}
