import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { SetupError, usersPath } from './run.js';

export const PLATFORM = `${process.platform}-${process.arch}`;
const DAY_MS = 24 * 60 * 60 * 1000;

/** The per-user folder that all of a user's projects share. */
export function cachePath() {
  const { ACCLIMATE_CACHE, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const parent = (process.platform === 'win32' ? LOCALAPPDATA : XDG_CACHE_HOME) || join(homedir(), '.cache');
  return usersPath(ACCLIMATE_CACHE || join(parent, 'acclimate'));
}

/** @param {string} name */
export const cacheEntry = (name) => join(cachePath(), `${name}-${PLATFORM}`);

/** The cache's folder, made if it is missing. */
export function cacheFolder() {
  const folder = cachePath();
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new SetupError(`Could not make ${folder} (${error}). Set ACCLIMATE_CACHE to a writable folder.`);
  }
  return folder;
}

/** A set-up that is interrupted leaves what it had unpacked, which can be hundreds of MB. */
function removeAbandoned() {
  const folder = cacheFolder();
  for (const name of readdirSync(folder).filter((entry) => entry.endsWith('.partial'))) {
    const changed = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - changed > DAY_MS) rmSync(join(folder, name), { recursive: true, force: true });
  }
}

/**
 * A folder of the cache, which `fill` makes on first use. It appears whole or not at all.
 * @param {string} name
 * @param {(folder: string) => void} fill
 */
export function cached(name, fill) {
  const folder = cacheEntry(name);
  if (existsSync(folder)) return folder;
  removeAbandoned();
  const partial = `${folder}.${randomUUID()}.partial`;
  try {
    fill(partial);
    renameSync(partial, folder);
  } catch (error) {
    // Another set-up may have got there first.
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return folder;
}
