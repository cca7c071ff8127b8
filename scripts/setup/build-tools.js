import { delimiter, join } from 'node:path';
import { cached } from './cache.js';
import { unpackWheel } from './python.js';
import { outputOf, say, SetupError } from './run.js';

/** `oldest` is the oldest release that will do, and `bin` is where the wheel keeps its program. */
const CMAKE = { name: 'cmake', oldest: '3.20', wheel: '3.31.6', bin: 'cmake/data/bin' };
const NINJA = { name: 'ninja', oldest: '1.10', wheel: '1.13.0', bin: 'bin' };

/** On Windows, Visual Studio's generator finds the compiler, which Ninja does only in a developer prompt. */
export const usesNinja = process.platform !== 'win32';

/** @param {typeof CMAKE} tool */
function isOnPath({ name, oldest }) {
  const version = outputOf(name, ['--version'])?.match(/\d+\.\d+/)?.[0];
  return version !== undefined && version.localeCompare(oldest, 'en', { numeric: true }) >= 0;
}

/** @param {typeof CMAKE} tool */
function fetchTool({ name, oldest, wheel, bin }) {
  const folder = cached(`${name}-${wheel}`, (partial) => {
    say(`Fetching ${name} ${wheel}, since PATH has no ${name} ${oldest} or later.`);
    unpackWheel(partial, [`${name}==${wheel}`], `install ${name} yourself`);
  });
  return join(folder, bin);
}

/** A value for PATH on which CMake and Ninja are found. */
export function pathWithBuildTools() {
  const missing = (usesNinja ? [CMAKE, NINJA] : [CMAKE]).filter((tool) => !isOnPath(tool));
  return [...missing.map(fetchTool), process.env.PATH].join(delimiter);
}

export function requireCompiler() {
  // cmake-js looks for Visual Studio itself, and says so when there is none.
  if (process.platform === 'win32' || process.env.CXX) return;
  if (['g++', 'clang++'].some((compiler) => outputOf(compiler, ['--version']))) return;
  const install = process.platform === 'darwin' ? 'xcode-select --install' : 'Debian: apt-get install g++';
  throw new SetupError(`Found no C++ compiler (tried g++, clang++). Install one for C++20 (${install}).`);
}
