import { delimiter, join } from 'node:path';
import { cached } from './cache.js';
import { outputOf, say, SetupError } from './run.js';
import { PINNED, unpackPinned } from './wheels.js';

/** `oldest` will do, and `bin` is where the wheel keeps its program. CMake knows Visual Studio 2026 from 4.2 on. */
const CMAKE = { name: 'cmake', oldest: process.platform === 'win32' ? '4.2' : '3.20', bin: 'cmake/data/bin' };
const NINJA = { name: 'ninja', oldest: '1.10', bin: `ninja-${PINNED.ninja.version}.data/scripts` };

/** On Windows, Visual Studio's generator finds the compiler, which Ninja does only in a developer prompt. */
export const usesNinja = process.platform !== 'win32';

/** @param {typeof CMAKE} tool */
function isOnPath({ name, oldest }) {
  const version = outputOf(name, ['--version'])?.match(/\d+\.\d+/)?.[0];
  return version !== undefined && version.localeCompare(oldest, 'en', { numeric: true }) >= 0;
}

/** @param {typeof CMAKE} tool */
function fetchTool({ name, oldest, bin }) {
  const folder = cached(`${name}-${PINNED[name].version}-unpacked`, (partial) => {
    say(`Fetching ${name}, since PATH has no ${name} ${oldest} or later.`);
    unpackPinned(name, partial, '/data/(bin|share)/|/scripts/', `install ${name} yourself`);
  });
  return join(folder, bin);
}

/** A value for PATH on which CMake and Ninja are found. */
export function pathWithBuildTools() {
  const missing = (usesNinja ? [CMAKE, NINJA] : [CMAKE]).filter((tool) => !isOnPath(tool));
  return [...missing.map(fetchTool), process.env.PATH].join(delimiter);
}

/** The first line of what the compiler says of itself. */
export function compilerVersion() {
  // cmake-js looks for Visual Studio itself, and says so when there is none. Its releases share one ABI.
  if (process.platform === 'win32') return 'Visual Studio';
  const { CXX } = process.env;
  // CXX is a path, which may have spaces, or a command such as "ccache g++".
  const commands = CXX ? [[CXX], CXX.trim().split(/\s+/)] : [['c++'], ['g++'], ['clang++']];
  for (const [program, ...args] of commands) {
    const version = program && outputOf(program, [...args, '--version']);
    if (version) return version.split('\n')[0];
  }
  const tried = CXX ? `CXX is ${CXX}, which does not run` : 'tried c++, g++, clang++';
  const install = process.platform === 'darwin' ? 'xcode-select --install' : 'Debian: apt-get install g++';
  throw new SetupError(`Found no C++ compiler (${tried}). Install one for C++20 (${install}).`);
}
