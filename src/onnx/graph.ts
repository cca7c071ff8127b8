// Builds an ONNX model node by node. Weights go to their file as they come, so one is held at a time.
import type { FileHandle } from 'node:fs/promises';
import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import {
  AttributeProto_AttributeType as AttributeType,
  type GraphProto,
  GraphProtoSchema,
  ModelProtoSchema,
  type NodeProto,
  NodeProtoSchema,
  type TensorProto,
  TensorProto_DataLocation as DataLocation,
  TensorProto_DataType as DataType,
  TensorProtoSchema,
} from 'onnx-buf';

export { DataType };
export const TO_FLOAT = { to: BigInt(DataType.FLOAT) };

/** The first with Gelu, and the file format of its time. */
const OPSET = 20n;
const IR_VERSION = 9n;
const ALIGNMENT = 64;

/** A number is a float. Never give a 0 that is not the default: proto3 leaves it out, and it is then misread. */
type Attributes = Record<string, bigint | bigint[] | number | string | GraphProto>;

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
  if (typeof value === 'object') return { name, type: AttributeType.GRAPH, g: value };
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
  /** The nodes of the graph or of a loop's body, and the values that they can read, by how each was made. */
  #scope = { nodes: [] as NodeProto[], made: new Map<string, string>() };
  #names = 0;
  readonly #constants = new Map<string, TensorProto>();
  #bytes = 0;

  /** `location` is the name of `weights`, from the graph's folder. */
  constructor(
    private readonly weights: FileHandle,
    private readonly location: string,
  ) {}

  /** What was made before is not made again, so layers share their masks and angles. */
  op(opType: string, input: string[], attributes: Attributes = {}, output?: string): string {
    const recipe = JSON.stringify([opType, input, attributes, output], (_, value: unknown) =>
      typeof value === 'bigint' ? String(value) : value,
    );
    const made = this.#scope.made.get(recipe);
    if (made) return made;
    const name = output ?? `${opType}_${this.#names++}`;
    const attribute = Object.entries(attributes).map(attributeOf);
    this.#scope.nodes.push(create(NodeProtoSchema, { name, opType, input, output: [name], attribute }));
    this.#scope.made.set(recipe, name);
    return name;
  }

  /** What `part` makes in each of some turns of a loop, joined along `axis`. */
  joined(turns: string, axis: number, part: (turn: string) => string): string {
    const name = `Loop_${this.#names++}`;
    const turn = { name: `${name} turn`, type: DataType.INT64, shape: [] };
    const goesOn = { name: `${name} goes on`, type: DataType.BOOL, shape: [] };
    const outer = this.#scope;
    this.#scope = { nodes: [], made: new Map(outer.made) };
    const parts = this.op('SequenceInsert', [`${name} parts`, part(turn.name)]);
    const body = create(GraphProtoSchema, {
      name,
      input: [describePort(turn), describePort(goesOn), { name: `${name} parts` }],
      output: [describePort({ ...goesOn, name: this.op('Identity', [goesOn.name]) }), { name: parts }],
      node: this.#scope.nodes,
    });
    this.#scope = outer;
    const all = this.op('Loop', [turns, '', this.op('SequenceEmpty', [])], { body }, name);
    return this.op('ConcatFromSequence', [all], { axis: BigInt(axis) });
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
    return this.#add({ name, dataType: DataType.INT64, dims, int64Data });
  }

  float(value: number): string {
    return this.#add({ name: `float ${value}`, dataType: DataType.FLOAT, floatData: [value] });
  }

  byte(value: number): string {
    return this.#add({ name: `byte ${value}`, dataType: DataType.UINT8, int32Data: [value] });
  }

  /** One name is stored once. */
  async weight(name: string, values: Float32Array | Int8Array, shape: number[]): Promise<string> {
    if (this.#constants.has(name)) return name;
    const padding = (ALIGNMENT - (this.#bytes % ALIGNMENT)) % ALIGNMENT;
    const place = { location: this.location, offset: this.#bytes + padding, length: values.byteLength };
    this.#bytes = place.offset + place.length;
    await this.weights.appendFile(new Uint8Array(padding));
    await this.weights.appendFile(new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
    return this.#add({
      name,
      dataType: values.BYTES_PER_ELEMENT === 1 ? DataType.INT8 : DataType.FLOAT,
      dims: shape.map(BigInt),
      dataLocation: DataLocation.EXTERNAL,
      externalData: Object.entries(place).map(([key, value]) => ({ key, value: String(value) })),
    });
  }

  serialize(inputs: Port[], outputs: Port[]): Uint8Array {
    const model = create(ModelProtoSchema, {
      irVersion: IR_VERSION,
      producerName: 'acclimate',
      opsetImport: [{ version: OPSET }],
      graph: {
        name: 'model',
        node: this.#scope.nodes,
        initializer: [...this.#constants.values()],
        input: inputs.map(describePort),
        output: outputs.map(describePort),
      },
    });
    return toBinary(ModelProtoSchema, model);
  }

  #add(fields: MessageInitShape<typeof TensorProtoSchema>): string {
    const constant = create(TensorProtoSchema, fields);
    this.#constants.set(constant.name, constant);
    return constant.name;
  }
}
