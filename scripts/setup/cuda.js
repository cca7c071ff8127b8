import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pythonCommands } from './python.js';
import { outputOf, say, usersPath } from './run.js';

export const SUPPORTED_TORCH = /^2\.1[1-4]\./;
const PRINT_TORCH = 'import importlib.util as u; print(u.find_spec("torch").submodule_search_locations[0])';

/** The first nvcc that runs, with the major number of its CUDA. src/cli/machine.ts looks in the same places. */
export function findNvcc() {
  const { CUDACXX, CUDA_HOME = '/usr/local/cuda' } = process.env;
  for (const command of CUDACXX ? [CUDACXX] : ['nvcc', join(CUDA_HOME, 'bin', 'nvcc')]) {
    const major = outputOf(command, ['--version'])?.match(/release (\d+)\./)?.[1];
    if (major) return { command, major };
  }
  return undefined;
}

/**
 * A libtorch's version and the major number of its CUDA, as far as it says. Undefined for a CPU build.
 * @param {string} folder
 */
function cudaBuildIn(folder) {
  if (!existsSync(join(folder, 'lib', 'libtorch_cuda.so'))) return undefined;
  const text = ['version.py', 'build-version']
    .map((name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : ''))
    .join('\n');
  const major = text.match(/^cuda\b.*= *'(\d+)\./m)?.[1] ?? text.match(/\+cu(\d+)\d\b/)?.[1];
  return { version: text.match(/\d+\.\d+\.\d+/)?.[0] ?? 'unknown', major };
}

/** @param {string} why */
function withoutCuda(why) {
  say(`Building without CUDA: ${why}, then run the set-up again.`);
}

/**
 * The CUDA libtorch to build against, and the nvcc that suits it. That is ACCLIMATE_LIBTORCH if it is one, or
 * else, on a machine with a GPU, Python's own PyTorch. Several GB are never fetched unasked.
 * @returns {{ torch: string, nvcc?: string } | undefined}
 */
export function findCuda() {
  const { ACCLIMATE_LIBTORCH: own, ACCLIMATE_CUDA } = process.env;
  const wanted = ACCLIMATE_CUDA !== '0';
  if (process.platform !== 'linux') return undefined;
  if (!own && !(wanted && outputOf('nvidia-smi', ['-L'])?.includes('GPU'))) return undefined;

  const torch = own
    ? usersPath(own)
    : pythonCommands()
        .map((command) => outputOf(command, ['-c', PRINT_TORCH]))
        .find(Boolean);
  const build = torch && cudaBuildIn(torch);
  if (!own && !(build && SUPPORTED_TORCH.test(build.version))) {
    withoutCuda(
      'there is a GPU, but Python has no CUDA build of PyTorch that fits. Run: pip install "torch>=2.11,<2.15"',
    );
    return undefined;
  }
  if (!torch || !build) return undefined;
  if (!wanted) return { torch };

  const nvcc = findNvcc();
  if (nvcc && nvcc.major === (build.major ?? nvcc.major)) return { torch, nvcc: nvcc.command };
  const found = nvcc ? `nvcc is of CUDA ${nvcc.major}` : 'there is no nvcc';
  withoutCuda(`${found}. Install the toolkit of libtorch's CUDA ${build.major ?? 'version'}, or set CUDACXX`);
  return own ? { torch } : undefined;
}
