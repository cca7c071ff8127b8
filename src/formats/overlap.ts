// An output must neither destroy what its own run reads, nor be read as data by the next.
import { readdir, realpath } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import { isWithin, statOf } from '../paths.js';
import { expandPattern, pathsOf } from './data.js';
import { wrongOption } from './faults.js';

/** The options of any call that may name what it reads. */
const INPUTS = ['data', 'labelled', 'dev', 'test', 'hints', 'rules', 'guidelines', 'config'] as const;
export type Reads = Partial<Record<(typeof INPUTS)[number] | 'model' | 'student' | 'teacher', unknown>>;

/** In a model's folder, what loading may read. Its owner may keep other things there. */
const MODEL_PART = /^(members|onnx|rules\.csv|vocab\.txt|merges\.txt)$|\.(json|safetensors|bin|model)$/;

/** Where the shell has made a standard stream a file. */
export async function redirected(stream: 'stdin' | 'stdout'): Promise<string | undefined> {
  const path = `/dev/${stream}`;
  return (await statOf(path))?.isFile() ? realpath(path).catch(() => undefined) : undefined;
}

async function modelParts(model: unknown): Promise<string[]> {
  if (typeof model !== 'string') return [];
  const names = await readdir(model).catch(() => []);
  return names.filter((name) => MODEL_PART.test(name)).map((name) => join(model, name));
}

/** A folder's readers pass over what is hidden. */
async function wouldBeRead(output: string, input: string): Promise<boolean> {
  const found = await statOf(input);
  if (!found) {
    const { default: picomatch } = await import('picomatch');
    const slashed = (path: string) => resolve(path).replaceAll(sep, '/');
    const { base, glob } = picomatch.scan(input.replaceAll(sep, '/'));
    const below = slashed(output).slice(slashed(base).length + 1);
    return glob !== '' && (await isWithin(base || '.', output)) && picomatch.isMatch(below, glob);
  }
  const hidden = /(^|[\\/])\.(?!\.([\\/]|$))/.test(relative(input, output));
  return found.isDirectory() && !hidden && isWithin(input, output);
}

export async function refuseOverlap(output: string, reads: Reads): Promise<void> {
  const wrong = (message: string) => wrongOption(message, { file: output });
  const teacher = Object(reads.teacher) as { labels?: unknown; model?: unknown };
  const given = [...INPUTS.map((key) => reads[key]), teacher.labels].flatMap((each) => pathsOf(each) ?? []);
  const stdin = given.includes('-') ? await redirected('stdin') : undefined;
  const models = (await Promise.all([reads.model, reads.student, teacher.model].map(modelParts))).flat();
  const paths = [...given, ...(stdin ? [stdin] : []), ...models];
  for (const input of paths) {
    for (const file of (await statOf(output)) ? await expandPattern(input) : [])
      if (await isWithin(output, file))
        throw wrong(`This is, or holds, an input of the same run (${file}). Choose another output.`);
    if (await wouldBeRead(output, input))
      throw wrong(`This lies among the inputs (${input}), and would be read as one. Put it somewhere else.`);
  }
}
