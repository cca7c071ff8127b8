import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism, totalmem } from 'node:os';
import { join, sep } from 'node:path';
import { pathWithBuildTools, usesNinja } from './build-tools.js';
import { root, run, say } from './run.js';

const BYTES_PER_COMPILER = 2 * 2 ** 30;
const RECORD = 'configured.json';

function compilerCount() {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.max(1, Math.min(availableParallelism(), Math.floor(memory / BYTES_PER_COMPILER)));
}

/** What CMake and cmake-js take from the environment, once, when they configure a folder. */
export function flagVariables() {
  const isRead = /^(CXX|LDFLAGS|CUDAFLAGS|CUDAARCHS|npm_config_cmake_.+)$/;
  const variables = Object.entries(process.env).filter(([name]) => isRead.test(name));
  return Object.fromEntries(variables.sort());
}

/** @param {string} folder */
export const isConfigured = (folder) => existsSync(join(folder, RECORD));

/**
 * Builds Release/acclimate.node, or another `target`, in a folder, compiling only what is stale there.
 * @param {string} folder
 * @param {Omit<import('./addon.js').Toolchain, 'compiler'>} toolchain
 * @param {string} [target]
 */
export function compile(folder, { torch, cuda }, target) {
  const PATH = pathWithBuildTools();
  const env = { CMAKE_BUILD_PARALLEL_LEVEL: String(compilerCount()), ...process.env, PATH };
  const program = createRequire(import.meta.url).resolve('cmake-js/bin/cmake-js');
  const options = ['--out', folder, '--config', 'Release', '--log-level', 'error'];
  if (usesNinja) options.push('--generator', 'Ninja');
  /** @type {(args: string[], failure: string) => void} */
  const cmakeJs = (args, failure) => run(process.execPath, [program, ...args, ...options], { env, failure });

  // CMake remembers these for good, so a change to any of them needs an empty build folder.
  const choices = JSON.stringify({ root, torch, ...flagVariables(), nvcc: cuda?.nvcc });
  const record = join(folder, RECORD);
  if (!isConfigured(folder) || readFileSync(record, 'utf8') !== choices) {
    say(
      `Building the addon against ${torch}${cuda?.nvcc ? ', with CUDA' : ''}. The first build takes a few minutes.`,
    );
    rmSync(folder, { recursive: true, force: true });
    const settings = cuda
      ? [`ACCLIMATE_CUDA_TORCH=${torch}`, ...(cuda.nvcc ? [`CMAKE_CUDA_COMPILER=${cuda.nvcc}`] : [])]
      : [`CMAKE_PREFIX_PATH=${join(torch, 'share', 'cmake').replaceAll(sep, '/')}`];
    cmakeJs(
      ['configure', ...settings.map((setting) => `--CD${setting}`)],
      'CMake could not configure the addon. Check that the compiler works, and that libtorch suits this machine.',
    );
    writeFileSync(record, choices);
  }
  cmakeJs(
    ['build', ...(target ? ['--target', target] : [])],
    'The addon did not compile. It needs a C++20 compiler, which CXX chooses, and 2 GB of memory for each job, ' +
      `whose number CMAKE_BUILD_PARALLEL_LEVEL sets.${cuda?.nvcc ? ' ACCLIMATE_CUDA=0 builds it without CUDA.' : ''}`,
  );
}
