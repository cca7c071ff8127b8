import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism, totalmem } from 'node:os';
import { join } from 'node:path';
import { pathWithBuildTools, requireCompiler, usesNinja } from './build-tools.js';
import { findCuda } from './cuda.js';
import { libtorch } from './libtorch.js';
import { root, run, say } from './run.js';

/** Not build/, which node-gyp wipes. */
export const buildFolder = join(root, 'out', 'native');

const BYTES_PER_COMPILER = 2 * 2 ** 30;

function compilerCount() {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.max(1, Math.min(availableParallelism(), Math.floor(memory / BYTES_PER_COMPILER)));
}

export function buildAddon() {
  requireCompiler();
  const cuda = findCuda();
  const torch = cuda?.torch ?? libtorch();
  const PATH = pathWithBuildTools();
  const env = { CMAKE_BUILD_PARALLEL_LEVEL: String(compilerCount()), ...process.env, PATH };
  const program = createRequire(import.meta.url).resolve('cmake-js/bin/cmake-js');
  const options = ['--out', buildFolder, '--config', 'Release', '--log-level', 'error'];
  if (usesNinja) options.push('--generator', 'Ninja');
  /** @type {(args: string[], failure: string) => void} */
  const cmakeJs = (args, failure) => run(process.execPath, [program, ...args, ...options], { env, failure });

  // CMake remembers these for good, so a change to any of them needs an empty build folder.
  const choices = JSON.stringify({ root, torch, compiler: process.env.CXX, nvcc: cuda?.nvcc });
  const record = join(buildFolder, 'configured.json');
  if (!existsSync(record) || readFileSync(record, 'utf8') !== choices) {
    say(
      `Building the addon against ${torch}${cuda?.nvcc ? ', with CUDA' : ''}. The first build takes a few minutes.`,
    );
    rmSync(buildFolder, { recursive: true, force: true });
    const settings = cuda
      ? [`ACCLIMATE_CUDA_TORCH=${torch}`, ...(cuda.nvcc ? [`CMAKE_CUDA_COMPILER=${cuda.nvcc}`] : [])]
      : [`CMAKE_PREFIX_PATH=${join(torch, 'share', 'cmake')}`];
    cmakeJs(
      ['configure', ...settings.map((setting) => `--CD${setting}`)],
      'CMake could not configure the addon. Check that the compiler works, and that libtorch suits this machine.',
    );
    writeFileSync(record, choices);
  }
  cmakeJs(
    ['build'],
    `The addon did not compile. It needs a C++20 compiler, which CXX chooses; to start afresh, delete ${buildFolder}.`,
  );
}
