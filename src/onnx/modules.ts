// The operations that have weights, in fp32 or int8.
import type { Architecture } from '../checkpoint/index.js';
import { DataType, type Graph } from './graph.js';
import { groupSize, LARGEST_STEP, quantize, rotationMatrix, ZERO_POINT } from './quantize.js';

/** Keeps a row of zeros from being divided by 0. */
const SMALLEST_SCALE = 1e-30;
const TO_FLOAT = { to: BigInt(DataType.FLOAT) };

/** A parameter's elements in row-major order, by the engine's name for it. */
export type ReadTensor = (name: string) => Promise<Float32Array>;

export interface ModuleSettings {
  architecture: Architecture;
  int8: boolean;
  signal: AbortSignal | undefined;
}

/** One member's modules. Each takes its name in the engine, and gives the name of its output. */
export class Modules {
  /** By input, since the query, key and value share theirs. */
  readonly #rounded = new Map<string, { bytes: string; scales: string }>();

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
    const { bytes, scales } = await quantize(await this.read(name), hidden, 'table', settings.signal);
    const table = await graph.weight(this.prefix + name, bytes, [scales.length, hidden]);
    const factors = await graph.weight(`${this.prefix}${name}.scales`, scales, [scales.length, 1]);
    const rows = graph.op('Cast', [graph.op('Gather', [table, indices])], TO_FLOAT);
    return graph.op('Mul', [rows, graph.op('Gather', [factors, indices])]);
  }

  /** On [rows, width]. */
  async linear(name: string, input: string, width: number): Promise<string> {
    const weights = [await this.#matrix(`${name}.weight`, width), await this.#vector(`${name}.bias`)];
    return this.graph.op('Gemm', [input, ...weights], { transB: 1n });
  }

  /** The same, and in int8 as quantize.ts describes. */
  async largeLinear(name: string, input: string, width: number): Promise<string> {
    const { graph, settings } = this;
    if (!settings.int8) return this.linear(name, input, width);
    const rounded = this.#rounded.get(input) ?? (await this.#round(input, width));
    this.#rounded.set(input, rounded);
    const { bytes, scales } = await quantize(
      await this.read(`${name}.weight`),
      width,
      'product',
      settings.signal,
    );
    const weight = await graph.weight(`${this.prefix}${name}.weight`, bytes, [width, scales.length]);
    const factors = await graph.weight(`${this.prefix}${name}.scales`, scales, [scales.length]);
    const zero = graph.byte(ZERO_POINT);
    const sums = graph.op('Cast', [graph.op('MatMulInteger', [rounded.bytes, weight, zero])], TO_FLOAT);
    const product = graph.op('Mul', [graph.op('Mul', [sums, factors]), rounded.scales]);
    return graph.op('Add', [product, await this.#vector(`${name}.bias`)]);
  }

  /** Of the sum of two inputs. */
  async norm(name: string, inputs: [string, string]): Promise<string> {
    const weights = [await this.#vector(`${name}.weight`), await this.#vector(`${name}.bias`)];
    const { normEpsilon: epsilon } = this.settings.architecture;
    return this.graph.op('LayerNormalization', [this.graph.op('Add', inputs), ...weights], { epsilon });
  }

  /** What quantize() does to a product's weights, done to its input [rows, width] as the graph runs. */
  async #round(input: string, width: number) {
    const { graph } = this;
    const size = groupSize(width);
    const rotation = await graph.weight(`rotation.${size}`, rotationMatrix(size), [size, size]);
    const groups = graph.op('MatMul', [graph.reshape(input, [-1, size]), rotation]);
    const rotated = graph.reshape(groups, [-1, width]);
    const largest = graph.op('ReduceMax', [graph.op('Abs', [rotated]), graph.integers([1])]);
    const scales = graph.op('Max', [
      graph.op('Div', [largest, graph.float(LARGEST_STEP.input)]),
      graph.float(SMALLEST_SCALE),
    ]);
    const steps = graph.op('Div', [rotated, scales]);
    return { bytes: graph.op('QuantizeLinear', [steps, graph.float(1), graph.byte(ZERO_POINT)]), scales };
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
