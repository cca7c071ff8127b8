import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathWithBuildTools } from './build-tools.js';
import { cached, cachePath, PLATFORM } from './cache.js';
import { SUPPORTED_TORCH } from './cuda.js';
import { python, unpackWheel } from './python.js';
import { outputOf, run, say, SetupError, usersPath } from './run.js';

export const TORCH_VERSION = '2.13.0';
const CPU_INDEX = 'https://download.pytorch.org/whl/cpu';
const FETCHED = `torch-${TORCH_VERSION}-cpu`;
const CONFIG = 'share/cmake/Torch/TorchConfig.cmake';
const CPU_LIBRARY =
  { darwin: 'libtorch_cpu.dylib', win32: 'torch_cpu.dll' }[String(process.platform)] ?? 'libtorch_cpu.so';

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
  return cached(`${FETCHED}-${python().tag}`, (folder) => {
    say(`Fetching libtorch ${TORCH_VERSION}, once for this user (about 700 MB on disk).`);
    const requirement = `torch==${TORCH_VERSION}`;
    const request = offersCpuBuild(requirement)
      ? [requirement]
      : [`${requirement}+cpu`, '--index-url', CPU_INDEX];
    unpackWheel(folder, request, 'set ACCLIMATE_LIBTORCH to a PyTorch wheel or a libtorch of your own');
  });
}

/** libtorch is the same in the wheel of any Python, so one that is in the cache needs no Python at all. */
function fetchedLibtorch() {
  const entries = existsSync(cachePath()) ? readdirSync(cachePath()).sort() : [];
  const earlier = entries.find((entry) => entry.startsWith(`${FETCHED}-`) && entry.endsWith(PLATFORM));
  const wheel = earlier ? join(cachePath(), earlier) : torchWheel();
  const folder = join(wheel, 'torch');
  if (existsSync(join(folder, CONFIG))) return folder;
  throw new SetupError(`${folder} has no ${CONFIG}. Delete ${wheel} and try again.`);
}

/**
 * Where libtorch is in a folder: there, or where a wheel or PyTorch's zip file has it.
 * @param {string} folder
 * @param {string} given what the user named
 */
function libtorchIn(folder, given) {
  /** @type {(fault: string, remedy: string) => SetupError} */
  const refusal = (fault, remedy) => new SetupError(`ACCLIMATE_LIBTORCH: ${given} ${fault}. ${remedy}.`);
  const found = ['', 'torch', 'libtorch']
    .map((name) => join(folder, name))
    .find((path) => existsSync(join(path, CONFIG)));
  if (!found) {
    const remedy = "Name a PyTorch wheel, a libtorch or a PyTorch install's torch folder, or unset it";
    throw refusal(existsSync(folder) ? `has no ${CONFIG}` : 'does not exist', remedy);
  }
  if (!existsSync(join(found, 'lib', CPU_LIBRARY))) {
    throw refusal(`has no lib/${CPU_LIBRARY}`, `Name one for ${process.platform}-${process.arch}`);
  }
  // cuda.js has taken any that can be used.
  if (['libtorch_cuda.so', 'torch_cuda.dll'].some((name) => existsSync(join(found, 'lib', name)))) {
    throw refusal('is a CUDA build', 'Name a CPU build or, on Linux, install it and name its torch folder');
  }
  return found;
}

/**
 * The cache's folder that holds a wheel or zip file, unpacked. Unlike pip, CMake takes the wheel of any Python.
 * @param {string} file
 */
function unpacked(file) {
  return cached(`${basename(file)}-${statSync(file).size}`, (folder) => {
    say(`Unpacking ${file}, once for this user.`);
    mkdirSync(folder);
    run('cmake', ['-E', 'tar', 'xf', file], {
      cwd: folder,
      env: { ...process.env, PATH: pathWithBuildTools() },
      failure: `Could not unpack ${file}. Check that it is a whole wheel or zip file, and the free space.`,
    });
    libtorchIn(folder, file);
  });
}

/** The folder that holds libtorch's include, lib and share. */
export function libtorch() {
  if (!process.env.ACCLIMATE_LIBTORCH) return fetchedLibtorch();
  const own = usersPath(process.env.ACCLIMATE_LIBTORCH);
  const folder = libtorchIn(statSync(own, { throwIfNoEntry: false })?.isFile() ? unpacked(own) : own, own);
  const { version } = describeLibtorch(folder);
  if (!SUPPORTED_TORCH.test(version)) say(`${own} is libtorch ${version}. The addon is for 2.11 to 2.14.`);
  return folder;
}

/**
 * Enough to tell one libtorch from another, or from its upgrade, without reading hundreds of MB.
 * @param {string} folder
 */
export function describeLibtorch(folder) {
  const config = join(folder, 'share/cmake/Torch/TorchConfigVersion.cmake');
  const version =
    (existsSync(config) && readFileSync(config, 'utf8').match(/\d+\.\d+\.\d+/)?.[0]) || 'unknown';
  const sizes = readdirSync(join(folder, 'lib'))
    .filter((name) => /torch|c10/.test(name))
    .sort()
    .map((name) => [name, statSync(join(folder, 'lib', name)).size]);
  return { folder, version, sizes };
}
