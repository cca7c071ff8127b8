// Builds an ONNX model node by node. Weights go to their file as they come, so one is held at a time.
import type { FileHandle } from 'node:fs/promises';
import { create, toBinary } from '@bufbuild/protobuf';
import {
  AttributeProto_AttributeType as AttributeType,
  ModelProtoSchema,
  type NodeProto,
  NodeProtoSchema,
  type TensorProto,
  TensorProto_DataLocation as DataLocation,
  TensorProto_DataType as DataType,
  TensorProtoSchema,
} from 'onnx-buf';

export { DataType };

/** The first with Gelu, and the file format of its time. */
const OPSET = 20n;
const IR_VERSION = 9n;
const ALIGNMENT = 64;

/** A number is a float. Never give a 0 that is not the default: proto3 leaves it out, and it is then misread. */
type Attributes = Record<string, bigint | bigint[] | number | string>;

/** An input or output. A dimension is a size, or the name of one that varies. */
export interface Port {
  name: string;
  type: DataType;
  shape: (number | string)[];
}

function attributeOf([name, value]: [string, Attributes[string]]) {
  if (Array.isArray(value)) return { name, type: AttributeType.INTS, ints: value };
  if (typeof value === 'string')
    return { name, type: AttributeType.STRING, s: new TextEncoder().encode(value) };
  if (typeof value === 'number') return { name, type: AttributeType.FLOAT, f: value };
  return { name, type: AttributeType.INT, i: value };
}

function describePort({ name, type, shape }: Port) {
  const dim = shape.map((size) =>
    typeof size === 'string'
      ? { value: { case: 'dimParam' as const, value: size } }
      : { value: { case: 'dimValue' as const, value: BigInt(size) } },
  );
  return {
    name,
    type: { value: { case: 'tensorType' as const, value: { elemType: type, shape: { dim } } } },
  };
}

/** Its methods take and give the names of values. */
export class Graph {
  readonly #nodes: NodeProto[] = [];
  readonly #constants = new Map<string, TensorProto>();
  #bytes = 0;

  /** `location` is the name of `weights`, from the graph's folder. */
  constructor(
    private readonly weights: FileHandle,
    private readonly location: string,
  ) {}

  op(opType: string, input: string[], attributes: Attributes = {}, output?: string): string {
    const name = output ?? `${opType}_${this.#nodes.length}`;
    const attribute = Object.entries(attributes).map(attributeOf);
    this.#nodes.push(create(NodeProtoSchema, { name, opType, input, output: [name], attribute }));
    return name;
  }

  reshape(input: string, shape: number[]): string {
    return this.op('Reshape', [input, this.integers(shape)]);
  }

  slice(input: string, axis: number, first: number, count: number): string {
    return this.op('Slice', [input, ...[first, first + count, axis].map((value) => this.integers([value]))]);
  }

  /** A scalar or a vector. */
  integers(values: number | number[], name = `integers ${JSON.stringify(values)}`): string {
    const dims = Array.isArray(values) ? [BigInt(values.length)] : [];
    const int64Data = [values].flat().map(BigInt);
    return this.#add(create(TensorProtoSchema, { name, dataType: DataType.INT64, dims, int64Data }));
  }

  float(value: number): string {
    return this.#add(
      create(TensorProtoSchema, { name: `float ${value}`, dataType: DataType.FLOAT, floatData: [value] }),
    );
  }

  byte(value: number): string {
    return this.#add(
      create(TensorProtoSchema, { name: `byte ${value}`, dataType: DataType.UINT8, int32Data: [value] }),
    );
  }

  /** One name is stored once. */
  async weight(name: string, values: Float32Array | Int8Array, shape: number[]): Promise<string> {
    if (this.#constants.has(name)) return name;
    const padding = (ALIGNMENT - (this.#bytes % ALIGNMENT)) % ALIGNMENT;
    const place = { location: this.location, offset: this.#bytes + padding, length: values.byteLength };
    this.#bytes = place.offset + place.length;
    await this.weights.appendFile(new Uint8Array(padding));
    await this.weights.appendFile(new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
    return this.#add(
      create(TensorProtoSchema, {
        name,
        dataType: values.BYTES_PER_ELEMENT === 1 ? DataType.INT8 : DataType.FLOAT,
        dims: shape.map(BigInt),
        dataLocation: DataLocation.EXTERNAL,
        externalData: Object.entries(place).map(([key, value]) => ({ key, value: String(value) })),
      }),
    );
  }

  serialize(inputs: Port[], outputs: Port[]): Uint8Array {
    const model = create(ModelProtoSchema, {
      irVersion: IR_VERSION,
      producerName: 'acclimate',
      opsetImport: [{ version: OPSET }],
      graph: {
        name: 'model',
        node: this.#nodes,
        initializer: [...this.#constants.values()],
        input: inputs.map(describePort),
        output: outputs.map(describePort),
      },
    });
    return toBinary(ModelProtoSchema, model);
  }

  #add(constant: TensorProto): string {
    this.#constants.set(constant.name, constant);
    return constant.name;
  }
}
