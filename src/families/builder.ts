// What a family writes its model with. Each call adds a block to the stage under way, and names its weights.
import { AcclimateError } from '../errors.js';
import {
  ABSENT,
  type Activation,
  type Architecture,
  type Block,
  type Dropping,
  type Head,
  type Operation,
  type Parameter,
  type Rows,
} from './blocks.js';

/** A matrix that a block has made. */
export interface Value {
  index: number;
  rows: Rows;
  width: number;
}

/** Where in a stage a dropout stands. The order decides the masks, and so the bytes of a seeded run. */
const SITES = ['output', 'attention', 'attentionOutput', 'pooling', 'distances', 'convolution'] as const;
export type Dropout = [rate: number, site: (typeof SITES)[number]];

/** The engine's name within the stage, and the name in a file. */
export type Names = [name: string, stored: string];

export interface Sizes {
  vocabulary: number;
  positions: number;
  firstPosition?: number;
  hidden: number;
  heads: number;
  layers: number;
  normEpsilon: number;
  /** Whether a norm has a bias. */
  shifts?: boolean;
}

const MOST = { layers: 1000, positions: 2 ** 20 };

export class Builder {
  readonly #parameters: Parameter[] = [];
  readonly #stages: { blocks: Block[] }[] = [{ blocks: [] }];
  #prefix = 'embeddings';
  distanceRows: Int32Array | undefined;

  constructor(
    readonly sizes: Sizes,
    readonly head: Head,
  ) {
    const { hidden, heads, layers, positions, firstPosition = 0 } = sizes;
    const corrupt = (message: string) => new AcclimateError('MODEL_CORRUPT', message);
    if (hidden % heads !== 0)
      throw corrupt(`A hidden size of ${hidden} cannot be split among ${heads} heads.`);
    if (firstPosition < 0 || positions - firstPosition < 3)
      throw corrupt('"max_position_embeddings" and "pad_token_id" leave no room for text.');
    if (layers > MOST.layers || positions > MOST.positions)
      throw corrupt(`No model has more than ${MOST.layers} layers or ${MOST.positions} positions.`);
  }

  get #blocks(): Block[] {
    return this.#stages[this.#stages.length - 1].blocks;
  }

  #begin(prefix: string, rows: Rows): Value {
    this.#prefix = prefix;
    this.#stages.push({ blocks: [] });
    return { index: 0, rows, width: this.sizes.hidden };
  }

  /** The last layer must end with the rows that the head reads: by `units`, or by `mean`. */
  eachLayer(build: (input: Value, index: number, last: boolean) => void): void {
    for (let index = 0; index < this.sizes.layers; index++)
      build(this.#begin(`layers.${index}`, 'tokens'), index, index + 1 === this.sizes.layers);
  }

  /** `features` makes what the last linear layer reads, whose name in a file is `output`. */
  finish(output: string, features: (input: Value) => Value): Architecture {
    const { labels, reads } = this.head;
    const x = features(this.#begin('head', 'units'));
    if (reads === 'tokens') {
      this.#declare('crf.transitions', [labels, labels], { stored: 'transitions' });
      this.#declare('crf.start', [labels], { stored: 'start' });
    }
    this.linear(x, ['output', output], labels);
    const { vocabulary, positions, firstPosition = 0, hidden, layers } = this.sizes;
    const sizes = { vocabulary, maxTokens: positions - firstPosition, firstPosition, hidden, layers };
    return {
      ...this.head,
      ...sizes,
      parameters: this.#parameters,
      stages: this.#stages,
      distanceRows: this.distanceRows,
    };
  }

  #declare(name: string, shape: number[], more: Partial<Parameter>): string {
    this.#parameters.push({ name, shape, stage: this.#stages.length - 1, ...more });
    return name;
  }

  /** Declares a table, and gives the engine's name for it. */
  table([name, stored]: Names, rows: number, width: number): string {
    return this.#declare(`${this.#prefix}.${name}`, [rows, width], { stored: `${stored}.weight` });
  }

  /** Declares a module's weight and bias, and gives the engine's names for them. */
  weights(
    [name, stored]: Names,
    shape: number[],
    biased = true,
    more: (part: string) => Partial<Parameter> = () => ({}),
  ) {
    const declare = (part: string, own: number[]) =>
      this.#declare(`${this.#prefix}.${name}.${part}`, own, { stored: `${stored}.${part}`, ...more(part) });
    return {
      weight: declare('weight', shape),
      bias: biased ? declare('bias', shape.slice(0, 1)) : undefined,
    };
  }

  /** The output is like the first input, but for `changes`. */
  block(operation: Operation, inputs: (Value | undefined)[], changes: Partial<Value> = {}): Value {
    const { rows = 'tokens', width = this.sizes.hidden } = { ...inputs[0], ...changes };
    const block = { ...operation, inputs: inputs.map((input) => input?.index ?? ABSENT), rows, width };
    return { index: this.#blocks.push(block), rows, width };
  }

  dropping([rate, name]: Dropout): Dropping {
    const [site, stage] = [SITES.indexOf(name), this.#stages.length - 1];
    return { rate, site: site < 4 ? 4 * stage + site : 2 ** 16 * site + stage };
  }

  dropout(x: Value, dropout: Dropout): Value {
    return dropout[0] === 0 ? x : this.block({ kind: 'dropout', ...this.dropping(dropout) }, [x]);
  }

  linear(x: Value, names: Names, width: number, biased = true): Value {
    return this.block({ kind: 'linear', ...this.weights(names, [width, x.width], biased) }, [x], { width });
  }

  /** Several linear layers of one input as one product, side by side. Gives each one's weights too. */
  linears(x: Value, name: string, parts: Names[], width: number) {
    const whole = this.weights([name, ''], [parts.length * width, x.width], true, () => ({
      stored: undefined,
    }));
    const partOf = (index: number) => (part: string) => ({
      whole: `${this.#prefix}.${name}.${part}`,
      firstRow: index * width,
    });
    return {
      parts: parts.map((names, index) => this.weights(names, [width, x.width], true, partOf(index))),
      value: this.block({ kind: 'linear', ...whole }, [x], { width: parts.length * width }),
    };
  }

  /** A kernel that follows a linear layer adds its bias in the same pass. Nothing else may then read that output. */
  #takeBias({ index }: Value): string | undefined {
    const block = index > 0 ? this.#blocks[index - 1] : undefined;
    if (block?.kind !== 'linear') return undefined;
    const { bias } = block;
    block.bias = undefined;
    return bias;
  }

  activate(x: Value, activation: Activation): Value {
    return this.block({ kind: 'activate', activation, bias: this.#takeBias(x) }, [x]);
  }

  /** LayerNorm(dropout(x + bias) + residual). `names` may be those of weights that were declared already. */
  norm(
    x: Value,
    names: Names | { weight: string; bias: string | undefined },
    more: { residual?: Value | undefined; dropout?: Dropout; bias?: string | undefined } = {},
  ): Value {
    const { normEpsilon: epsilon, shifts } = this.sizes;
    const { weight, bias: shift } = Array.isArray(names) ? this.weights(names, [x.width], shifts) : names;
    const bias = more.bias ?? this.#takeBias(x);
    return this.block(
      { kind: 'norm', epsilon, weight, shift, bias, ...(more.dropout && this.dropping(more.dropout)) },
      [x, more.residual],
    );
  }

  add(x: Value, y: Value): Value {
    return this.block({ kind: 'add' }, [x, y]);
  }

  /** `terms` is how many products make up a score. `byDistance` are the keys and the queries of each distance. */
  attention(
    qkv: Value,
    rate: number,
    {
      reach,
      terms = 1,
      byDistance = [],
    }: { reach?: number | undefined; terms?: number; byDistance?: (Value | undefined)[] } = {},
  ): Value {
    const { heads, hidden } = this.sizes;
    const scale = Math.fround(1 / Math.fround(Math.sqrt((terms * hidden) / heads)));
    const operation = {
      kind: 'attention',
      heads,
      scale,
      reach,
      ...this.dropping([rate, 'attention']),
    } as const;
    return this.block(operation, [qkv, byDistance.at(0), byDistance.at(1)], { width: hidden });
  }

  /** Where it is `wanted`, only the rows that the head reads are computed from here on. */
  units(x: Value, wanted = true): Value {
    return wanted && x.rows === 'tokens' ? this.block({ kind: 'units' }, [x], { rows: 'units' }) : x;
  }
}
