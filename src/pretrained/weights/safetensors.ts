import { open } from 'node:fs/promises';
import { z } from 'zod';
import type { StoredParameter } from '../../families/index.js';
import { MAX_HEADER_BYTES, readRange, readStart } from './binary.js';
import { corrupt, cutOff } from '../faults.js';
import { checked, parseJson } from '../json.js';
import { contiguousStrides, elementCount, FLOAT_BYTES, isFloat, MAX_AXES, type Tensors } from './tensors.js';

// The layout: the header's length in 8 bytes, the header in JSON, then the data that it points into.
const LENGTH_BYTES = 8;

const count = z.int().nonnegative();
const entrySchema = z.object({
  dtype: z.string(),
  shape: z.array(count).max(MAX_AXES),
  data_offsets: z.tuple([count, count]),
});

// transformers writes new metadata when it saves, so the list stays only with the weights that we wrote.
const savedWithSchema = z
  .object({ __metadata__: z.object({ acclimate_files: z.string().regex(/^\w[\w.]*( \w[\w.]*)*$/) }) })
  .transform(({ __metadata__ }) => __metadata__.acclimate_files.split(' '));

export async function readSafetensors(file: string): Promise<Tensors> {
  const { bytes, size } = await readStart(file, LENGTH_BYTES);
  if (size < LENGTH_BYTES) throw cutOff(file);
  const headerBytes = Number(bytes.readBigUInt64LE());
  if (headerBytes > MAX_HEADER_BYTES) throw corrupt(file, 'This is not a safetensors file.');
  const dataStart = LENGTH_BYTES + headerBytes;
  if (dataStart > size) throw cutOff(file);
  const header = parseJson(file, (await readRange(file, LENGTH_BYTES, headerBytes)).bytes);

  const byName: Tensors['byName'] = new Map();
  for (const [name, entry] of Object.entries(checked(file, z.record(z.string(), z.unknown()), header))) {
    if (name === '__metadata__') continue;
    const { dtype: storedType, shape, data_offsets: offsets } = checked(file, entrySchema, entry);
    const [begin, end] = offsets;
    const dtype = storedType.toLowerCase();
    if (isFloat(dtype) && end - begin !== elementCount(shape) * FLOAT_BYTES[dtype]) {
      throw corrupt(file, `The size of ${name} does not match its shape.`);
    }
    if (dataStart + end > size) throw cutOff(file);
    byName.set(name, { file, offset: dataStart + begin, dtype, shape, strides: contiguousStrides(shape) });
  }
  return { file, byName, savedWith: savedWithSchema.safeParse(header).data };
}

function headerOf(parameters: StoredParameter[], savedWith: string[] | undefined): Buffer {
  const entries: Record<string, unknown> = {
    __metadata__: { format: 'pt', acclimate_files: savedWith?.join(' ') },
  };
  let end = 0;
  for (const { stored, shape } of parameters) {
    const begin = end;
    end += elementCount(shape) * FLOAT_BYTES.f32;
    entries[stored] = { dtype: 'F32', shape, data_offsets: [begin, end] };
  }
  const json = JSON.stringify(entries);
  // Padded with spaces, so that the data is aligned for readers that map it.
  const header = Buffer.alloc(LENGTH_BYTES + Math.ceil(Buffer.byteLength(json) / 8) * 8, ' ');
  header.writeBigUInt64LE(BigInt(header.length - LENGTH_BYTES));
  header.write(json, LENGTH_BYTES);
  return header;
}

/** Writes in fp32, holding one tensor at a time. `slicesOf` gives a parameter's elements in order. */
export async function writeSafetensors(
  file: string,
  parameters: StoredParameter[],
  slicesOf: (parameter: StoredParameter) => AsyncIterable<Float32Array> | Iterable<Float32Array>,
  savedWith?: string[],
): Promise<void> {
  const handle = await open(file, 'wx');
  try {
    await handle.appendFile(headerOf(parameters, savedWith));
    for (const parameter of parameters) {
      for await (const { buffer, byteOffset, byteLength } of slicesOf(parameter)) {
        await handle.appendFile(new Uint8Array(buffer, byteOffset, byteLength));
      }
    }
    await handle.datasync();
  } finally {
    await handle.close();
  }
}
