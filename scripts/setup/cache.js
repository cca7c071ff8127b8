import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { SetupError } from './run.js';

/** The per-user folder that all of a user's projects share. It is made if it is missing. */
export function cacheFolder() {
  const { ACCLIMATE_CACHE, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const parent = (process.platform === 'win32' ? LOCALAPPDATA : XDG_CACHE_HOME) || join(homedir(), '.cache');
  const folder = resolve(ACCLIMATE_CACHE || join(parent, 'acclimate'));
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new SetupError(`Could not make ${folder} (${error}). Set ACCLIMATE_CACHE to a writable folder.`);
  }
  return folder;
}

/**
 * A folder of the cache, which `fill` makes on first use. It appears whole or not at all.
 * @param {string} name
 * @param {(folder: string) => void} fill
 */
export function cached(name, fill) {
  const folder = join(cacheFolder(), `${name}-${process.platform}-${process.arch}`);
  if (existsSync(folder)) return folder;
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
