import { z } from 'zod';
import { corrupt } from '../faults.js';
import type { ModelFiles } from '../files.js';
import { readJson } from '../json.js';
import { readPytorch } from './pytorch.js';
import { readSafetensors } from './safetensors.js';
import type { Tensors } from './tensors.js';

/** In order of preference. */
export const MODEL_WEIGHTS = [
  'model.safetensors',
  'model.safetensors.index.json',
  'pytorch_model.bin',
  'pytorch_model.bin.index.json',
];
export const ADAPTER_WEIGHTS = ['adapter_model.safetensors', 'adapter_model.bin'];

const indexSchema = z.object({
  weight_map: z.record(z.string(), z.string().regex(/^\w[\w.-]*$/, "expected a file in the model's folder")),
});

const readerOf = (name: string) => (name.endsWith('.safetensors') ? readSafetensors : readPytorch);

async function readShards(files: ModelFiles, index: string): Promise<Tensors> {
  const byName: Tensors['byName'] = new Map();
  for (const shard of new Set(Object.values((await readJson(index, indexSchema)).weight_map))) {
    const file = await files.find(shard);
    if (!file) throw corrupt(index, `The shard ${shard} is missing.`);
    for (const [name, tensor] of (await readerOf(shard)(file)).byName) byName.set(name, tensor);
  }
  return { file: index, byName };
}

/** The tensors in the first of `candidates` that the model has. */
export async function findTensors(files: ModelFiles, candidates: string[]): Promise<Tensors | undefined> {
  for (const name of candidates) {
    const file = await files.find(name);
    if (file) return name.endsWith('.index.json') ? readShards(files, file) : readerOf(name)(file);
  }
  return undefined;
}
