import type { Family, StoredParameter } from '../../families/index.js';
import { readRange } from './binary.js';
import { corrupt, unsupported } from '../faults.js';
import type { TensorLocation } from '../types.js';

/** A tensor in a file. Its type may be one that the engine can't read, which matters only if it is needed. */
export interface StoredTensor extends Omit<TensorLocation, 'dtype'> {
  dtype: string;
}

export interface Tensors {
  /** The file to blame for a tensor that is missing. */
  file: string;
  byName: Map<string, StoredTensor>;
  /** The files that acclimate saved beside these weights. */
  savedWith?: string[] | undefined;
}

export const MAX_AXES = 8;

export const FLOAT_BYTES: Record<TensorLocation['dtype'], number> = { f64: 8, f32: 4, f16: 2, bf16: 2 };

export function isFloat(dtype: string): dtype is TensorLocation['dtype'] {
  return Object.hasOwn(FLOAT_BYTES, dtype);
}

export function elementCount(shape: number[]): number {
  return shape.reduce((product, length) => product * length, 1);
}

export function contiguousStrides(shape: number[]): number[] {
  return shape.map((_, axis) => elementCount(shape.slice(axis + 1)));
}

export function renamed({ byName, ...rest }: Tensors, rename: (name: string) => string): Tensors {
  return { ...rest, byName: new Map([...byName].map(([name, tensor]) => [rename(name), tensor])) };
}

/** The name that transformers uses today, for an old one or one without the family's prefix. */
export function modernName({ prefix, encoderNames }: Family, stored: string): string {
  const name = stored.replace(/\.gamma$/, '.weight').replace(/\.beta$/, '.bias');
  return encoderNames.test(name) ? `${prefix}.${name}` : name;
}

export function requireTensor(
  tensors: Tensors,
  { stored, shape }: Pick<StoredParameter, 'stored' | 'shape'>,
): TensorLocation {
  const tensor = tensors.byName.get(stored);
  if (!tensor) throw corrupt(tensors.file, `The weight ${stored} is missing.`);
  const { dtype } = tensor;
  if (!isFloat(dtype)) {
    const message = `The weight ${stored} is quantised (${dtype}). Choose a copy of the model in fp32, fp16 or bf16.`;
    throw unsupported(tensor.file, message);
  }
  if (tensor.shape.join() !== shape.join()) {
    const shapes = `has shape [${tensor.shape.join(', ')}], but the config implies [${shape.join(', ')}]`;
    throw corrupt(tensor.file, `The weight ${stored} ${shapes}.`);
  }
  return { ...tensor, dtype };
}

function fromHalf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  const size = exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
  return (bits >> 15 ? -1 : 1) * (exponent === 31 ? Infinity : size);
}

const DECODERS: Record<TensorLocation['dtype'], (bytes: Buffer, at: number) => number> = {
  f64: (bytes, at) => bytes.readDoubleLE(at),
  f32: (bytes, at) => bytes.readFloatLE(at),
  f16: (bytes, at) => fromHalf(bytes.readUInt16LE(at)),
  bf16: (bytes, at) => Buffer.of(0, 0, bytes[at], bytes[at + 1]).readFloatLE(),
};

/** Some rows of a vector or a matrix. Only for the few values that JavaScript needs. */
export async function readValues(
  tensor: TensorLocation,
  from = 0,
  to = tensor.shape[0],
): Promise<Float32Array> {
  const [, columns = 1] = tensor.shape;
  const [rowStep, columnStep = 0] = tensor.strides.map((stride) => stride * FLOAT_BYTES[tensor.dtype]);
  const placeOf = (index: number) => Math.floor(index / columns) * rowStep + (index % columns) * columnStep;
  const length = (to - from) * columns;
  const extent = placeOf(length - 1) + FLOAT_BYTES[tensor.dtype];
  const { bytes } = await readRange(tensor.file, tensor.offset + from * rowStep, extent);
  return Float32Array.from({ length }, (_, index) => DECODERS[tensor.dtype](bytes, placeOf(index)));
}
