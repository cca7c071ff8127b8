// Which libtorch the set-up builds against, and which device a name means.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chooseDevice } from '../../dist/engine/device.js';

const cuda = (...capabilities) => ({
  version: '13.0',
  devices: capabilities.map((capability) => ({ capability })),
});

test.each([
  ['auto', { devices: [] }, 'cpu'],
  ['auto', cuda(70), 'cpu'],
  ['auto', cuda(61, 75), 'cuda:1'],
  ['cuda', cuda(90, 90), 'cuda:0'],
  ['cuda:1', cuda(90, 80), 'cuda:1'],
  ['cpu', cuda(90), 'cpu'],
])('device %s with %j is %s', (device, facts, chosen) => {
  expect(chooseDevice(device, facts)).toBe(chosen);
});

test.each([
  ['cuda', { devices: [] }, /built without CUDA/],
  ['cuda:0', cuda(70, 80), /7.5 or more are: cuda:1\./],
  ['cuda:2', cuda(), /are: none/],
])('device %s with %j is refused', (device, facts, message) => {
  expect(() => chooseDevice(device, facts)).toThrow(message);
});

/** Runs the set-up's search on a machine made of mock programs. */
function search({ gpu = true, nvcc = '13.0', version = '2.11.0+cu130', own = false, env = {} }) {
  const folder = mkdtempSync(join(tmpdir(), 'acclimate-cuda-'));
  const torch = join(folder, 'torch');
  const program = (name, output) =>
    writeFileSync(join(folder, name), `#!/bin/sh\necho '${output}'`, { mode: 0o755 });
  mkdirSync(join(torch, 'lib'), { recursive: true });
  writeFileSync(join(torch, 'version.py'), `__version__ = '${version}'\n`);
  if (version.includes('+cu')) writeFileSync(join(torch, 'lib/libtorch_cuda.so'), '');
  program('python3', torch);
  if (gpu) program('nvidia-smi', 'GPU 0: Card');
  if (nvcc) program('nvcc', `Cuda compilation tools, release ${nvcc}, V${nvcc}.1`);
  const module = new URL('../../scripts/setup/cuda.js', import.meta.url);
  const script = `import('${module}').then(({ findCuda }) => console.log(JSON.stringify(findCuda() ?? {})))`;
  const { stdout, stderr } = spawnSync(process.execPath, ['-e', script], {
    env: { PATH: folder, CUDA_HOME: folder, ...(own && { ACCLIMATE_LIBTORCH: torch }), ...env },
    encoding: 'utf8',
  });
  rmSync(folder, { recursive: true });
  return { uses: Object.keys(JSON.parse(stdout)), stderr };
}

(process.platform === 'linux' ? test : test.skip).each([
  ['a GPU, nvcc and a CUDA PyTorch', {}, ['torch', 'nvcc'], /^$/],
  ['no GPU', { gpu: false }, [], /^$/],
  ['ACCLIMATE_CUDA=0', { env: { ACCLIMATE_CUDA: '0' } }, [], /^$/],
  ['a CPU PyTorch', { version: '2.13.0+cpu' }, [], /no CUDA build of PyTorch/],
  ['an old PyTorch', { version: '2.9.1+cu130' }, [], /torch>=2.11,<2.15/],
  ['no nvcc', { nvcc: null }, [], /no nvcc.*CUDA 13/],
  ['the nvcc of another CUDA', { nvcc: '12.8' }, [], /nvcc is of CUDA 12.*CUDA 13/],
  ['a named CUDA libtorch and no GPU', { own: true, gpu: false }, ['torch', 'nvcc'], /^$/],
  ['a named CUDA libtorch and no nvcc', { own: true, nvcc: null }, ['torch'], /no nvcc/],
  ['a named CPU libtorch', { own: true, version: '2.13.0+cpu' }, [], /^$/],
])('the set-up with %s', (_, machine, uses, message) => {
  expect(search(machine)).toEqual({ uses, stderr: expect.stringMatching(message) });
});
