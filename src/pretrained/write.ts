import { writeFile } from 'node:fs/promises';
import { basename, isAbsolute, join } from 'node:path';
import { AcclimateError, throwIfAborted } from '../errors.js';
import { crfParameters, type Parameter, storedParameters } from '../families/index.js';
import { parseOptions } from '../options.js';
import type { Control } from '../progress.js';
import { storedConfig } from './config.js';
import { formatJson } from './json.js';
import { CRF_FILE, FORMAT_VERSION, type Manifest, MANIFEST_FILE, manifestSchema } from './manifest.js';
import type { ModelSpec } from './read.js';
import { writeSafetensors } from './weights/safetensors.js';
import { storedTokenizerFiles } from './tokenizer/files.js';

export interface ModelContent {
  manifest: Omit<Manifest, 'formatVersion'>;
  /** A parameter's elements in row-major order, by the engine's name for it. */
  readTensor(name: string): Promise<Float32Array>;
}

/** Checking this many elements holds the event loop for about a millisecond. */
const SLICE = 2 ** 18;

function allFinite(values: Float32Array): boolean {
  for (let index = 0; index < values.length; index++) if (!Number.isFinite(values[index])) return false;
  return true;
}

async function* checkedSlices({ name }: Parameter, content: ModelContent, { signal }: Control) {
  const values = await content.readTensor(name);
  for (let start = 0; start < values.length; start += SLICE) {
    throwIfAborted(signal);
    const slice = values.subarray(start, start + SLICE);
    if (!allFinite(slice)) {
      const message = `The weight ${name} holds NaN or infinity, so the model was not saved. If training caused it, lower the learning rate.`;
      throw new AcclimateError('NOT_FINITE', message);
    }
    yield slice;
  }
}

function storedManifest({ source, ...rest }: ModelContent['manifest']): Manifest {
  const name = isAbsolute(source.name) ? basename(source.name) : source.name;
  return parseOptions(
    manifestSchema,
    { formatVersion: FORMAT_VERSION, ...rest, source: { ...source, name } },
    'setting',
  );
}

/** The config and the manifest. An ensemble's own folder has no more of a model than this. */
export async function writeDescription(
  dir: string,
  { encoder, task, labels, outside }: ModelSpec,
  manifest: ModelContent['manifest'],
): Promise<void> {
  await writeFile(join(dir, 'config.json'), formatJson(storedConfig(encoder, task, labels)), { flush: true });
  await writeFile(
    join(dir, MANIFEST_FILE),
    formatJson(storedManifest({ ...manifest, outside: outside === 'O' ? undefined : outside })),
    { flush: true },
  );
}

/** Fills the empty folder `dir`. The caller makes it appear whole, and removes it on failure. */
export async function writeModel(
  dir: string,
  spec: ModelSpec,
  content: ModelContent,
  control: Control = {},
): Promise<void> {
  const { architecture } = spec;
  const slicesOf = (parameter: Parameter) => checkedSlices(parameter, content, control);
  const parameters = storedParameters(architecture);
  const tokenizerFiles = storedTokenizerFiles(spec.tokenizer);
  const hasCrf = architecture.reads === 'tokens';
  const others = [MANIFEST_FILE, ...(hasCrf ? [CRF_FILE] : []), ...Object.keys(tokenizerFiles)];
  await writeSafetensors(join(dir, 'model.safetensors'), parameters, slicesOf, others.sort());
  if (hasCrf) await writeSafetensors(join(dir, CRF_FILE), crfParameters(architecture), slicesOf);
  for (const [name, data] of Object.entries(tokenizerFiles)) {
    await writeFile(join(dir, name), data, { flush: true });
  }
  await writeDescription(dir, spec, content.manifest);
}
