import { copyFileSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { compilerVersion } from './build-tools.js';
import { cached, cacheEntry } from './cache.js';
import { compile, isConfigured } from './compile.js';
import { findCuda } from './cuda.js';
import { copyOver } from './files.js';
import { fingerprint } from './fingerprint.js';
import { provideLibraries } from './libraries.js';
import { libtorch } from './libtorch.js';
import { takePrebuilt } from './prebuilt.js';
import { isCheckout, isMachineFault, root, say } from './run.js';

/** @typedef {{ compiler: string, torch: string, cuda: ReturnType<typeof findCuda> }} Toolchain */

/** Not build/, which node-gyp wipes. */
export const buildFolder = join(root, 'out', 'native');

const NAME = 'acclimate.node';
const addon = join(buildFolder, 'Release', NAME);

/** @type {(entry: string, toolchain: Toolchain) => boolean} */
function takeFromCache(entry, toolchain) {
  if (!existsSync(entry)) return false;
  const file = join(entry, NAME);
  if (existsSync(file)) {
    copyOver(file, addon);
    if (provideLibraries(addon, toolchain) === undefined) return true;
  }
  say(`The addon in ${entry} does not load, so it is built again.`);
  rmSync(entry, { recursive: true, force: true });
  return false;
}

/** @param {string} name */
function keepInCache(name) {
  try {
    cached(name, (folder) => {
      mkdirSync(folder);
      copyFileSync(addon, join(folder, NAME));
    });
  } catch (error) {
    if (!isMachineFault(error)) throw error;
    say(`The addon is built, but was not kept for other projects. ${error.message}`);
  }
}

/**
 * Leaves no object files, and leaves an earlier addon alone if it fails.
 * @param {Toolchain} toolchain
 */
function compileAside(toolchain) {
  const objects = join(root, 'out', 'objects');
  try {
    compile(objects, toolchain);
    copyOver(join(objects, 'Release', NAME), addon);
  } finally {
    rmSync(objects, { recursive: true, force: true });
  }
}

/**
 * Puts an addon that loads where src/engine/addon.ts looks for it. An installed package takes it from the
 * platform's package or the cache if it can. A checkout builds incrementally, except that npm's install step does not begin such a build
 * where the cache has the result.
 */
export function buildAddon({ install = false } = {}) {
  const cuda = findCuda();
  if (!isCheckout && !cuda && takePrebuilt(addon)) return;
  // First, since without a compiler there is no use in fetching libtorch.
  const compiler = compilerVersion();
  const toolchain = { compiler, cuda, torch: cuda?.torch ?? libtorch() };
  const inputs = fingerprint(toolchain);
  const name = `addon-${inputs}`;

  const incremental = isCheckout && (!install || isConfigured(buildFolder));
  if (!incremental && takeFromCache(cacheEntry(name), toolchain)) return;

  if (isCheckout) compile(buildFolder, toolchain);
  else compileAside(toolchain);
  const failure = provideLibraries(addon, toolchain);
  if (failure) throw failure;
  // A file that was edited meanwhile may or may not be in this build.
  if (fingerprint(toolchain) === inputs) keepInCache(name);
}
