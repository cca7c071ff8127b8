// Model folders with other tensors than transformers wrote.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** `edit` changes the fp32 tensors in place, each `{ shape, values }`. The metadata is dropped. */
export function editTensors(folder, edit, name = 'model.safetensors') {
  const file = join(folder, name);
  const bytes = readFileSync(file);
  const start = 8 + Number(bytes.readBigUInt64LE());
  const { __metadata__, ...stored } = JSON.parse(bytes.toString('utf8', 8, start));
  const tensors = {};
  for (const [
    key,
    {
      shape,
      data_offsets: [from, to],
    },
  ] of Object.entries(stored))
    tensors[key] = {
      shape,
      values: [...new Float32Array(Uint8Array.from(bytes.subarray(start + from, start + to)).buffer)],
    };
  edit(tensors);

  let end = 0;
  const entry = ({ shape, values }) => ({
    dtype: 'F32',
    shape,
    data_offsets: [end, (end += 4 * values.length)],
  });
  const json = Buffer.from(
    JSON.stringify(Object.fromEntries(Object.entries(tensors).map(([key, each]) => [key, entry(each)]))),
  );
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(json.length));
  const data = Float32Array.from(Object.values(tensors).flatMap(({ values }) => values));
  writeFileSync(file, Buffer.concat([length, json, Buffer.from(data.buffer)]));
  return folder;
}

/** Leaves of a tagger that we saved what transformers would save of it. */
export function asForeign(folder) {
  for (const name of ['acclimate.json', 'crf.safetensors']) rmSync(join(folder, name));
  return editTensors(folder, () => undefined);
}
