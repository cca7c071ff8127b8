// The addon looks for libtorch in its own folder first, and then where it was built. With the libraries in that
// folder, an app can be moved to a machine that has no cache.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { linkOrCopy } from './files.js';
import { describeLibtorch } from './libtorch.js';
import { root, say, SetupError } from './run.js';

const RECORD = 'libtorch.json';

/**
 * Asks the system's own loader, in another process, what the addon needs.
 * @param {string[]} args probe.js's
 * @returns {{ libraries: string[], problem?: string }}
 */
export function probe(...args) {
  const script = join(root, 'scripts', 'setup', 'probe.js');
  const { status, signal, stdout, stderr } = spawnSync(process.execPath, [script, ...args], {
    encoding: 'utf8',
    env: { ...process.env, NODE_OPTIONS: '' },
  });
  if (status === 0) return { libraries: JSON.parse(stdout) };
  return { libraries: [], problem: stderr?.trim() || `ended by ${signal ?? `status ${status}`}` };
}

/** @param {string} folder */
function removeLibraries(folder) {
  for (const name of readdirSync(folder)) {
    if (name === RECORD || /\.(so|dylib|dll)\b/i.test(name)) rmSync(join(folder, name));
  }
}

/**
 * Some wheels keep what libtorch depends on in torch.libs.
 * @type {(libraries: string[], torch: string) => string[]}
 */
function belongingTo(libraries, torch) {
  const folders = [join(torch, 'lib'), `${torch}.libs`].filter(existsSync).map((path) => realpathSync(path));
  return libraries.filter((file) => existsSync(file) && folders.includes(realpathSync(dirname(file))));
}

/**
 * Puts beside the addon those of libtorch's libraries that it loads. CUDA's stay where they are: they take
 * several GB, and find each other by their places. Returns the failure if the addon does not load.
 * @param {string} addon
 * @param {import('./addon.js').Toolchain} toolchain
 */
export function provideLibraries(addon, { torch, cuda }) {
  const folder = dirname(addon);
  const record = join(folder, RECORD);
  const source = JSON.stringify(describeLibtorch(torch));
  if (existsSync(record) && readFileSync(record, 'utf8') === source && !probe(addon).problem) return;

  removeLibraries(folder);
  const { libraries, problem } = probe(addon, join(torch, 'lib'));
  if (problem) {
    return new SetupError(
      `The addon was built but does not load (${problem}). Check that ${torch} is whole.`,
    );
  }
  if (cuda) return;
  for (const file of belongingTo(libraries, torch)) linkOrCopy(file, join(folder, basename(file)));
  if (probe(addon).problem) {
    removeLibraries(folder);
    say(`The libraries of ${torch} load only from there, so the app needs that folder wherever it runs.`);
  }
  writeFileSync(record, source);
}
