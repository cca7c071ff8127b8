import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { flagVariables } from './compile.js';
import { describeLibtorch } from './libtorch.js';
import { outputOf, root } from './run.js';

/** @param {string} folder */
function filesIn(folder) {
  return readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .filter((file) => /^[^.].*\.(cpp|h|cu|cuh|cmake)$/.test(basename(file)))
    .filter((file) => statSync(join(root, file)).isFile());
}

/** The same on every platform, whatever its line ends. */
export function hashOfSources() {
  const sources = ['CMakeLists.txt', ...filesIn('cmake'), ...filesIn('native')].map((file) =>
    file.replaceAll('\\', '/'),
  );
  const hash = createHash('sha256');
  for (const file of sources.sort())
    hash.update(`${file}\0${readFileSync(join(root, file), 'utf8').replaceAll('\r\n', '\n')}`);
  return hash.digest('hex');
}

/**
 * A hash of all that decides what the addon is. Node's version is not among it, as Node-API is stable.
 * @param {import('./addon.js').Toolchain} toolchain
 */
export function fingerprint({ compiler, torch, cuda }) {
  const inputs = {
    sources: hashOfSources(),
    torch: describeLibtorch(torch),
    compiler,
    nvcc: cuda?.nvcc && outputOf(cuda.nvcc, ['--version']),
    // Machines that share a home folder may differ in it.
    libc: process.platform === 'linux' && outputOf('getconf', ['GNU_LIBC_VERSION']),
    flags: flagVariables(),
  };
  return createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 16);
}
