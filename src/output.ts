import { createHash, randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { access, chmod, chown, constants, mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PARTIAL, withClaim } from './claim.js';
import { AcclimateError, asWriteError } from './errors.js';
import { realDestination } from './paths.js';

/** For a run that may be killed, and resumed. */
export interface Placing {
  /** The folder to write in, where the run has claimed one already. */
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
    let parent = dirname(await realDestination(path));
    while (!(await stat(parent).catch(() => undefined)) && parent !== dirname(parent))
      parent = dirname(parent);
    // The trailing dot makes this fail where the parent is a file.
    await access(`${parent}/.`, constants.W_OK);
  } catch (error) {
    throw asWriteError(error, path);
  }
}

/** Of a file, or of all that a folder holds. */
export async function hashPath(root: string): Promise<string> {
  const hash = createHash('sha256');
  const names = (await stat(root)).isFile() ? [''] : await readdir(root, { recursive: true });
  for (const name of names.sort()) {
    const path = join(root, name);
    hash.update(name);
    if (!(await stat(path)).isFile()) continue;
    for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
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

/** What replaces an output is open to nobody to whom that was closed. A new file is as closed as any earlier one. */
async function inheritAccess(earlier: string, later: string, mask = 0o777): Promise<void> {
  const [old, own] = [await stat(earlier).catch(() => undefined), await stat(later)];
  if (own.isDirectory()) {
    let shared = mask;
    for (const name of await readdir(earlier).catch(() => []))
      shared &= (await stat(join(earlier, name)).catch(() => undefined))?.mode ?? mask;
    for (const name of await readdir(later))
      await inheritAccess(join(earlier, name), join(later, name), shared);
  }
  // A folder that may be read may be entered.
  let mode = old ? old.mode : own.mode & (own.isDirectory() ? mask | ((mask & 0o444) >> 2) : mask);
  // What one group was allowed must not pass to another.
  if (old && old.gid !== own.gid) await chown(later, -1, old.gid).catch(() => (mode &= ~0o070));
  // Its owner must be able to move a folder.
  if (own.isDirectory()) mode |= 0o700;
  if ((mode & 0o777) !== (own.mode & 0o777)) await chmod(later, mode & 0o7777);
}

/** Has `write` fill a temporary file or (already made) folder beside `path`, then moves it into place. */
export async function writeWhole(
  path: string,
  rules: OutputRules,
  write: (temporaryPath: string) => Promise<void>,
): Promise<void> {
  await checkOutput(path, rules);
  if (rules.staging === undefined)
    return withClaim(path, (staging) => writeWhole(path, { ...rules, staging }, write));
  const target = await realDestination(path);
  const temporary = join(rules.staging, randomUUID() + PARTIAL);
  try {
    await mkdir(rules.kind === 'folder' ? temporary : dirname(target), { recursive: true });
    await write(temporary);
    if (rules.mayRepeat && (await repeats(target, temporary))) return;
    await refuseExisting(path, rules);
    await inheritAccess(target, temporary);
    await (rules.kind === 'folder' ? replaceFolder(target, temporary) : rename(temporary, target));
  } catch (error) {
    throw asWriteError(error, path);
  } finally {
    await rm(temporary, { recursive: true, force: true });
  }
}
