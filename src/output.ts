import { randomUUID } from 'node:crypto';
import { access, constants, mkdir, readdir, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { AcclimateError, messageOf } from './errors.js';

export interface OutputRules {
  kind: 'file' | 'folder';
  overwrite?: boolean | undefined;
  /** Whether a folder with these entries is an earlier output. No other folder is ever replaced. */
  replaceable?: (entries: string[]) => boolean;
}

function asWriteError(error: unknown, file: string): unknown {
  if (typeof error !== 'object' || error === null || !('syscall' in error)) return error;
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
    await refuseExisting(path, rules);
    let parent = dirname(resolve(path));
    while (!(await stat(parent).catch(() => undefined)) && parent !== dirname(parent))
      parent = dirname(parent);
    // The trailing dot makes this fail where the parent is a file.
    await access(`${parent}/.`, constants.W_OK);
  } catch (error) {
    throw asWriteError(error, path);
  }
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
  const target = await realpath(path).catch(() => resolve(path));
  const temporary = join(dirname(target), `.${basename(target).slice(0, 40)}.${randomUUID()}.partial`);
  try {
    await mkdir(rules.kind === 'folder' ? temporary : dirname(target), { recursive: true });
    await write(temporary);
    await refuseExisting(path, rules);
    await (rules.kind === 'folder' ? replaceFolder(target, temporary) : rename(temporary, target));
  } catch (error) {
    await rm(temporary, { recursive: true, force: true });
    throw asWriteError(error, path);
  }
}
