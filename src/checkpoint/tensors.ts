import type { Parameter } from './families.js';
import { corrupt, unsupported } from './faults.js';
import type { TensorLocation } from './types.js';

/** A tensor in a file. Its type may be one that the engine can't read, which matters only if it is needed. */
export interface StoredTensor extends Omit<TensorLocation, 'dtype'> {
  dtype: string;
}

export interface Tensors {
  /** The file to blame for a tensor that is missing. */
  file: string;
  byName: Map<string, StoredTensor>;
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

export function renamed({ file, byName }: Tensors, rename: (name: string) => string): Tensors {
  return { file, byName: new Map([...byName].map(([name, tensor]) => [rename(name), tensor])) };
}

export function requireTensor(tensors: Tensors, { stored, shape }: Omit<Parameter, 'name'>): TensorLocation {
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
