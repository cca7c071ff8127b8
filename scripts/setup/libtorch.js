import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { cached, cacheEntry } from './cache.js';
import { SUPPORTED_TORCH } from './cuda.js';
import { say, SetupError, usersPath } from './run.js';
import { PINNED, unpack, unpackPinned } from './wheels.js';

export const TORCH_VERSION = PINNED.torch.version;

/** Of a wheel or of PyTorch's zip file. Each part holds those after it. */
const LIBRARIES = String.raw`^(lib)?torch(\.libs|/lib)/(?!.*(python|_test|shm|aoti_|backend_with))[^/]+$`;
const PARTS = {
  python: '',
  building: `${LIBRARIES}|^(lib)?torch/(include|share/cmake)/`,
  running: String.raw`(?!.*\.lib$)${LIBRARIES}|^(lib)?torch/share/cmake/Torch/TorchConfig`,
};
/** @typedef {keyof typeof PARTS} Part */

const CONFIG = 'share/cmake/Torch/TorchConfig.cmake';
const CPU_LIBRARY =
  { darwin: 'libtorch_cpu.dylib', win32: 'torch_cpu.dll' }[String(process.platform)] ?? 'libtorch_cpu.so';

/** The cache's folder with this part of PyTorch's CPU wheel, or with more. @param {Part} part */
export function torchWheel(part) {
  const names = Object.keys(PARTS).map((each) => `torch-${TORCH_VERSION}-for-${each}`);
  const enough = names.slice(0, Object.keys(PARTS).indexOf(part) + 1);
  const name = enough.findLast((each) => existsSync(cacheEntry(each))) ?? enough[enough.length - 1];
  return cached(name, (folder) => {
    say(`Fetching libtorch ${TORCH_VERSION}, once for this user.`);
    unpackPinned(
      'torch',
      folder,
      PARTS[part],
      'set ACCLIMATE_LIBTORCH to a PyTorch wheel or a libtorch of your own',
    );
  });
}

/** @param {Part} part */
function fetchedLibtorch(part) {
  const wheel = torchWheel(part);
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
 * The cache's folder that holds a wheel or zip file, unpacked. That of any Python will do.
 * @param {string} file
 */
function unpacked(file) {
  return cached(`${basename(file)}-${statSync(file).size}`, (folder) => {
    say(`Unpacking ${file}, once for this user.`);
    const failure = `Could not unpack ${file}. Check that it is a whole wheel or zip file, and the free space.`;
    unpack({ file, folder, wanted: PARTS.building }, failure);
    libtorchIn(folder, file);
  });
}

/** The folder that holds libtorch's lib and share, and its include for `building`. @param {Part} part */
export function libtorch(part = 'building') {
  if (!process.env.ACCLIMATE_LIBTORCH) return fetchedLibtorch(part);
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
