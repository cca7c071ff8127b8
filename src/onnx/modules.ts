// The operations that have weights, in fp32 or int8.
import type { Architecture } from '../checkpoint/index.js';
import { DataType, type Graph } from './graph.js';
import { quantize, ZERO_POINT } from './quantize.js';

/**
 * MatMulNBits rounds its input as the weights are rounded, with a scale for each block of each row. So a token's
 * result depends on no other token, and one of RoBERTa's few huge features coarsens only its own block. The usual
 * DynamicQuantizeLinear has one scale for the whole batch, and so has neither property.
 */
const BLOCK_SIZE = 64;
/** Its `accuracy_level` for multiplying in int8. */
const INT8_PRODUCTS = 4n;

/** A parameter's elements in row-major order, by the engine's name for it. */
export type ReadTensor = (name: string) => Promise<Float32Array>;

export interface ModuleSettings {
  architecture: Architecture;
  int8: boolean;
  signal: AbortSignal | undefined;
}

/** One member's modules. Each takes its name in the engine, and gives the name of its output. */
export class Modules {
  constructor(
    private readonly graph: Graph,
    private readonly settings: ModuleSettings,
    private readonly read: ReadTensor,
    /** Sets this member's weights apart in the graph. */
    private readonly prefix: string,
  ) {}

  /** The rows `indices` of a table. */
  async table(name: string, indices: string): Promise<string> {
    return this.graph.op('Gather', [await this.#matrix(name, this.settings.architecture.hidden), indices]);
  }

  /** The same, and in int8 with a scale for each row. */
  async largeTable(name: string, indices: string): Promise<string> {
    const { graph, settings } = this;
    if (!settings.int8) return this.table(name, indices);
    const { hidden } = settings.architecture;
    const { bytes, scales } = await quantize(await this.read(name), hidden, hidden, settings.signal);
    const table = await graph.weight(this.prefix + name, bytes, [scales.length, hidden]);
    const factors = await graph.weight(`${this.prefix}${name}.scales`, scales, [scales.length, 1]);
    const rows = graph.op('Cast', [graph.op('Gather', [table, indices])], { to: BigInt(DataType.FLOAT) });
    const centred = graph.op('Sub', [rows, graph.float(ZERO_POINT)]);
    return graph.op('Mul', [centred, graph.op('Gather', [factors, indices])]);
  }

  /** On [rows, width]. */
  async linear(name: string, input: string, width: number): Promise<string> {
    const weights = [await this.#matrix(`${name}.weight`, width), await this.#vector(`${name}.bias`)];
    return this.graph.op('Gemm', [input, ...weights], { transB: 1n });
  }

  /** The same, and in int8 by blocks. */
  async largeLinear(name: string, input: string, width: number): Promise<string> {
    const { graph, settings } = this;
    if (!settings.int8) return this.linear(name, input, width);
    const values = await this.read(`${name}.weight`);
    const outputs = values.length / width;
    const { bytes, scales, blocks } = await quantize(values, width, BLOCK_SIZE, settings.signal);
    const weights = [
      await graph.weight(`${this.prefix}${name}.weight`, bytes, [outputs, blocks, BLOCK_SIZE]),
      await graph.weight(`${this.prefix}${name}.scales`, scales, [outputs, blocks]),
    ];
    const product = graph.op('com.microsoft.MatMulNBits', [input, ...weights], {
      K: BigInt(width),
      N: BigInt(outputs),
      bits: 8n,
      block_size: BigInt(BLOCK_SIZE),
      accuracy_level: INT8_PRODUCTS,
    });
    return graph.op('Add', [product, await this.#vector(`${name}.bias`)]);
  }

  /** Of the sum of two inputs. */
  async norm(name: string, inputs: [string, string]): Promise<string> {
    const weights = [await this.#vector(`${name}.weight`), await this.#vector(`${name}.bias`)];
    const { normEpsilon: epsilon } = this.settings.architecture;
    return this.graph.op('LayerNormalization', [this.graph.op('Add', inputs), ...weights], { epsilon });
  }

  async #vector(name: string): Promise<string> {
    const values = await this.read(name);
    return this.graph.weight(this.prefix + name, values, [values.length]);
  }

  async #matrix(name: string, columns: number): Promise<string> {
    const values = await this.read(name);
    return this.graph.weight(this.prefix + name, values, [values.length / columns, columns]);
  }
}
