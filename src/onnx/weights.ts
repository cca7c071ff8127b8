// A model's parameters in the graph, in fp32 or int8.
import type { Architecture, Block, Parameter } from '../families/index.js';
import { type Graph, TO_FLOAT } from './graph.js';
import { groupSize, LARGEST_STEP, quantize, rotationMatrix, ZERO_POINT } from './quantize.js';

/** Keeps a row of zeros from being divided by 0. */
const SMALLEST_SCALE = 1e-30;

/** A parameter's elements in row-major order, by the engine's name for it. */
export type ReadTensor = (name: string) => Promise<Float32Array>;

export interface WeightSettings {
  architecture: Architecture;
  int8: boolean;
  /** The leading stages that all members share, which are stored and run once. */
  sharedDepth: number;
  signal: AbortSignal | undefined;
}

/** One member's. Each method takes the engine's name for a parameter, and gives the name of a value. */
export class Weights {
  constructor(
    private readonly graph: Graph,
    private readonly settings: WeightSettings,
    private readonly read: ReadTensor,
    private readonly member: number,
  ) {}

  #find(name: string) {
    const { architecture, sharedDepth } = this.settings;
    const { shape, stage } = architecture.parameters.find((own) => own.name === name) as Parameter;
    const [rows, ...rest] = shape;
    const width = rest.reduce((product, length) => product * length, 1);
    const place = stage < sharedDepth ? name : `members.${this.member}.${name}`;
    return { place, stage, rows, width, shape: rest.length > 0 ? [rows, width] : shape };
  }

  async of(name: string): Promise<string> {
    const { place, shape } = this.#find(name);
    return this.graph.weight(place, await this.read(name), shape);
  }

  /** Every token has the first type. */
  async firstRow(name: string): Promise<string> {
    return this.graph.op('Gather', [await this.of(name), this.graph.integers(0)]);
  }

  /** Some rows of a table, which in int8 has a scale for each. */
  async largeTable(name: string, indices: string): Promise<string> {
    const { graph, settings } = this;
    if (!settings.int8) return graph.op('Gather', [await this.of(name), indices]);
    const { place, rows, width } = this.#find(name);
    const { bytes, scales } = await quantize(await this.read(name), width, 'table', settings.signal);
    const table = await graph.weight(place, bytes, [rows, width]);
    const factors = await graph.weight(`${place}.scales`, scales, [rows, 1]);
    const found = graph.op('Cast', [graph.op('Gather', [table, indices])], TO_FLOAT);
    return graph.op('Mul', [found, graph.op('Gather', [factors, indices])]);
  }

  /** In int8, the layers' products are as quantize.ts describes. Those of the distances are constants. */
  async linear(input: string, { weight, bias, rows: reads }: Block & { kind: 'linear' }): Promise<string> {
    const { graph, settings } = this;
    const { place, stage, rows, width } = this.#find(weight);
    const biases = bias ? [await this.of(bias)] : [];
    if (!settings.int8 || stage === 0 || stage > settings.architecture.layers || reads === 'distances')
      return graph.op('Gemm', [input, await this.of(weight), ...biases], { transB: 1n });
    const rounded = await this.#round(input, width);
    const { bytes, scales } = await quantize(await this.read(weight), width, 'product', settings.signal);
    const operands = [rounded.bytes, await graph.weight(place, bytes, [width, rows]), graph.byte(ZERO_POINT)];
    const sums = graph.op('Cast', [graph.op('MatMulInteger', operands)], TO_FLOAT);
    const factors = await graph.weight(`${place}.scales`, scales, [rows]);
    const product = graph.op('Mul', [graph.op('Mul', [sums, factors]), rounded.scales]);
    return bias ? graph.op('Add', [product, ...biases]) : product;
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
}
