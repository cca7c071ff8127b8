// The wheels that the set-up unpacks. A wheel is a zip file, so that takes no Python.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder, PLATFORM } from './cache.js';
import { placesFor } from './indexes.js';
import { root, run, SetupError } from './run.js';

/**
 * @typedef {object} Unpacking
 * @property {string} folder
 * @property {string} wanted a pattern for the names of the entries
 * @property {string} [file] a wheel that the user has named, or else:
 * @property {{ name: string, sha256: string, places: string[], downloads: string }} [wheel]
 */

/** @type {Record<string, { version: string, index?: string, wheels: Record<string, [name: string, sha256: string] | undefined> }>} */
export const PINNED = JSON.parse(readFileSync(join(root, 'scripts/setup/wheels.json'), 'utf8'));

/** In another process, since the set-up is synchronous. Addresses may hold passwords, so they are no arguments.
 * @type {(request: Unpacking, failure: string, env?: NodeJS.ProcessEnv) => void} */
export function unpack(request, failure, env = process.env) {
  const script = join(root, 'scripts/setup/fetch-wheel.js');
  run(process.execPath, [script], {
    input: JSON.stringify(request),
    stdio: ['pipe', 2, 'pipe'],
    env,
    failure,
  });
}

/**
 * @param {string} project @param {string} folder @param {string} wanted
 * @param {string} otherwise what a user can do without it
 */
export function unpackPinned(project, folder, wanted, otherwise) {
  const { index, wheels } = PINNED[project];
  const [name, sha256] = wheels[PLATFORM] ?? [];
  if (!name || !sha256)
    throw new SetupError(`No wheel of ${project} is known for ${PLATFORM}, so ${otherwise}.`);
  const { places, env } = placesFor(project, index);
  const failure = `Could not fetch ${name}. Check the network, pip's settings and the free space, or ${otherwise}.`;
  unpack({ folder, wanted, wheel: { name, sha256, places, downloads: cacheFolder() } }, failure, env);
}
