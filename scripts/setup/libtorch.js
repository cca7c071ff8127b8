import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { cached } from './cache.js';
import { python, unpackWheel } from './python.js';
import { outputOf, say, SetupError } from './run.js';

export const TORCH_VERSION = '2.13.0';
const CPU_INDEX = 'https://download.pytorch.org/whl/cpu';

/**
 * Whether pip, as it is configured, would pick a CPU build. On Linux the public index has a CUDA build of
 * several GB under the same name.
 * @param {string} requirement
 */
function offersCpuBuild(requirement) {
  if (process.platform !== 'linux') return true;
  const options = ['--dry-run', '--quiet', '--no-deps', '--ignore-installed', '--report', '-'];
  const report = outputOf(python().command, ['-m', 'pip', 'install', ...options, requirement]);
  // With no answer, the install itself goes ahead and shows pip's reason.
  if (report === undefined) return knowsDryRun();
  /** @type {{ version: string, requires_dist?: string[] }} */
  const { version, requires_dist: needs = [] } = JSON.parse(report).install[0].metadata;
  if (version.includes('+')) return version.endsWith('+cpu');
  return !needs.some((name) => /^(nvidia|cuda)[-_]/.test(name));
}

function knowsDryRun() {
  return outputOf(python().command, ['-m', 'pip', 'install', '--help'])?.includes('--dry-run') ?? false;
}

/** The cache's folder that holds PyTorch's CPU wheel, unpacked. */
export function torchWheel() {
  return cached(`torch-${TORCH_VERSION}-cpu-${python().tag}`, (folder) => {
    say(`Fetching libtorch ${TORCH_VERSION}, once for this user (about 700 MB on disk).`);
    const requirement = `torch==${TORCH_VERSION}`;
    const request = offersCpuBuild(requirement)
      ? [requirement]
      : [`${requirement}+cpu`, '--index-url', CPU_INDEX];
    unpackWheel(folder, request, 'set ACCLIMATE_LIBTORCH to a libtorch of your own');
  });
}

/** The folder that holds libtorch's include, lib and share. */
export function libtorch() {
  const own = process.env.ACCLIMATE_LIBTORCH;
  const folder = own ? resolve(own) : join(torchWheel(), 'torch');
  if (existsSync(join(folder, 'share/cmake/Torch/TorchConfig.cmake'))) return folder;
  const remedy = own
    ? "Set ACCLIMATE_LIBTORCH to an unpacked libtorch or to a PyTorch install's torch folder, or unset it."
    : `Delete ${torchWheel()} and try again.`;
  throw new SetupError(`${folder} has no share/cmake/Torch/TorchConfig.cmake. ${remedy}`);
}
