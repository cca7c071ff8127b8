import { createHash, randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { access, constants, mkdir, readdir, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { AcclimateError, messageOf } from './errors.js';

/** For a run that may be killed, and resumed. */
export interface Placing {
  /** A folder beside the output to write in, which the run clears. */
  staging?: string | undefined;
  /** An earlier output is no fault if it has the very bytes that are written. */
  mayRepeat?: boolean | undefined;
}

export interface OutputRules extends Placing {
  kind: 'file' | 'folder';
  overwrite?: boolean | undefined;
  /** Whether a folder with these entries is an earlier output. No other folder is ever replaced. */
  replaceable?: (entries: string[]) => boolean;
}

export function asWriteError(error: unknown, file: string): unknown {
  const fromEngine = error instanceof AcclimateError && error.code === 'WRITE_FAILED' && !error.file;
  if (!fromEngine && (typeof error !== 'object' || error === null || !('syscall' in error))) return error;
  const message = `Could not write here (${messageOf(error)}). Check the path, its permissions and the free space.`;
  return new AcclimateError('WRITE_FAILED', message, { file, cause: error });
}

async function refuseExisting(path: string, { kind, overwrite, replaceable }: OutputRules): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  if (!found) return;
  const refuse = (message: string) => new AcclimateError('OUTPUT_EXISTS', message, { file: path });
  if (kind === 'folder' ? !found.isDirectory() : !found.isFile()) {
    throw refuse(`This exists and is not a ${kind}. Choose another output.`);
  }
  const entries = kind === 'folder' ? await readdir(path) : undefined;
  if (entries?.length === 0) return;
  if (!overwrite) {
    throw refuse(
      `This ${kind} exists. Choose another output, or replace it with --overwrite (overwrite: true).`,
    );
  }
  if (entries && replaceable && !replaceable(entries)) {
    throw refuse('This folder holds files that replacing it would destroy. Choose another output.');
  }
}

/** Fails now, and creates nothing, if `writeWhole` would fail after long work. */
export async function checkOutput(path: string, rules: OutputRules): Promise<void> {
  try {
    await refuseExisting(path, { ...rules, overwrite: rules.mayRepeat === true || rules.overwrite });
    let parent = dirname(resolve(path));
    while (!(await stat(parent).catch(() => undefined)) && parent !== dirname(parent))
      parent = dirname(parent);
    // The trailing dot makes this fail where the parent is a file.
    await access(`${parent}/.`, constants.W_OK);
  } catch (error) {
    throw asWriteError(error, path);
  }
}

/** Where an output really goes, if it is a link. */
export const realTarget = (path: string) => realpath(path).catch(() => resolve(path));

/** Of a file, or of all that a folder holds. */
export async function hashPath(root: string): Promise<string> {
  const hash = createHash('sha256');
  const names = (await stat(root)).isFile() ? [''] : await readdir(root, { recursive: true });
  for (const name of names.sort()) {
    const path = join(root, name);
    hash.update(name);
    if ((await stat(path)).isFile()) await pipeline(createReadStream(path), hash, { end: false });
  }
  return hash.digest('hex');
}

async function repeats(target: string, temporary: string): Promise<boolean> {
  const earlier = await hashPath(target).catch(() => undefined);
  return earlier !== undefined && earlier === (await hashPath(temporary));
}

async function replaceFolder(target: string, temporary: string): Promise<void> {
  if (!(await stat(target).catch(() => undefined))) return rename(temporary, target);
  const earlier = `${temporary}.earlier`;
  await rename(target, earlier);
  try {
    await rename(temporary, target);
  } catch (error) {
    await rename(earlier, target);
    throw error;
  }
  await rm(earlier, { recursive: true });
}

/** Has `write` fill a temporary file or (already made) folder beside `path`, then moves it into place. */
export async function writeWhole(
  path: string,
  rules: OutputRules,
  write: (temporaryPath: string) => Promise<void>,
): Promise<void> {
  await checkOutput(path, rules);
  const target = await realTarget(path);
  const name = `.${basename(target).slice(0, 40)}.${randomUUID()}.partial`;
  const temporary = join(rules.staging ?? dirname(target), name);
  try {
    await mkdir(rules.kind === 'folder' ? temporary : dirname(target), { recursive: true });
    await write(temporary);
    if (rules.mayRepeat && (await repeats(target, temporary))) {
      await rm(temporary, { recursive: true });
      return;
    }
    await refuseExisting(path, rules);
    await (rules.kind === 'folder' ? replaceFolder(target, temporary) : rename(temporary, target));
  } catch (error) {
    await rm(temporary, { recursive: true, force: true });
    throw asWriteError(error, path);
  }
}
