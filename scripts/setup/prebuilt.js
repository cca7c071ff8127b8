// The addon of the platform's own package, which scripts/release.js makes. It needs no compiler.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { PLATFORM } from './cache.js';
import { linkOrCopy } from './files.js';
import { hashOfSources } from './fingerprint.js';
import { probe } from './libraries.js';
import { describeLibtorch, libtorch } from './libtorch.js';
import { say } from './run.js';

/** @typedef {{ sources: string, torch: string, libraries: string[] }} Engine `libraries` are from libtorch's folder. */

/** @param {string} platform */
export const packageFor = (platform) => `@acclimate/engine-${platform}`;

function findPackage() {
  try {
    const file = createRequire(import.meta.url).resolve(`${packageFor(PLATFORM)}/package.json`);
    return {
      folder: dirname(file),
      .../** @type {Engine} */ (JSON.parse(readFileSync(file, 'utf8')).engine),
    };
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'MODULE_NOT_FOUND') throw error;
    return undefined;
  }
}

/** @param {string} why */
function passOver(why) {
  say(`${packageFor(PLATFORM)} ${why}, so the addon is built from its source.`);
  return false;
}

/**
 * Puts it at `addon`, with its libraries, and says whether it did. The folder appears whole, since the first calls
 * of several processes may all be here.
 * @param {string} addon
 */
export function takePrebuilt(addon) {
  const found = findPackage();
  if (!found) return false;
  if (found.sources !== hashOfSources()) return passOver('is of another release');
  const torch = libtorch('running');
  const files = found.libraries.map((file) => join(torch, file));
  if (describeLibtorch(torch).version !== found.torch || !files.every(existsSync))
    return passOver(`needs libtorch ${found.torch}`);
  const [folder, replaces] = [dirname(addon), existsSync(dirname(addon))];
  const partial = `${folder}.${randomUUID()}`;
  mkdirSync(partial, { recursive: true });
  try {
    for (const file of [join(found.folder, basename(addon)), ...files])
      linkOrCopy(file, join(partial, basename(file)));
    const { problem } = probe(join(partial, basename(addon)));
    if (problem) return passOver(`does not load here (${problem})`);
    if (replaces) rmSync(folder, { recursive: true, force: true });
    renameSync(partial, folder);
  } catch (error) {
    if (replaces || !existsSync(addon)) throw error;
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return true;
}
