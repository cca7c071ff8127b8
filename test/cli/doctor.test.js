import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gpuAdvice } from '../../dist/cli/gpu-advice.js';
import { acclimate, failure, workspace } from './run.js';

const root = fileURLToPath(new URL('../..', import.meta.url));

test('shows the engine and the hub settings, but no secret', async () => {
  const { folder } = workspace();
  const env = { HF_HUB_CACHE: folder, HF_TOKEN: 'hf_secret', HF_ENDPOINT: 'http://me:secret@localhost/hub' };
  const plain = await acclimate(['doctor'], { env });
  expect(plain).toMatchObject({ status: 0, stdout: expect.stringMatching(/^addon +loads, on libtorch \d/m) });
  const json = await acclimate(['doctor', '--json'], { env });
  expect(JSON.parse(json.stdout)).toMatchObject({
    node: process.versions.node,
    engine: { threads: expect.any(Number) },
    hub: { cache: folder, endpoint: 'http://localhost/hub/', hasToken: true, offline: true },
  });
  expect(plain.stdout + json.stdout).not.toContain('secret');
});

const card = (capability) => ({ name: 'Card', capability, memoryBytes: 2 ** 34 });
const seen = { gpus: ['Card, 580.1'], nvcc: 'release 13.0' };

test.each([
  [{ gpus: [], nvcc: null }, { devices: [] }, /lists no GPU.*driver/],
  [{ ...seen, nvcc: null }, { devices: [] }, /without CUDA.*PyTorch.*toolkit.*npm run build/],
  [seen, { devices: [] }, /without CUDA.*PyTorch.*for nvcc's CUDA version.*npm run build/],
  [seen, { version: '13.0', problem: 'driver too old', devices: [] }, /driver too old.*supports CUDA 13.0/],
  [seen, { version: '13.0', devices: [card(70)] }, /older than compute capability 7.5/],
])('says what keeps the GPU from being used (%#)', (machine, cuda, advice) => {
  expect(gpuAdvice(machine, cuda)).toMatch(advice);
});

test('gives advice exactly when no GPU can be used', async () => {
  expect(gpuAdvice(seen, { version: '13.0', devices: [card(70), card(75)] })).toBeNull();
  const { stdout } = await acclimate(['doctor'], { env: { CUDA_VISIBLE_DEVICES: '' } });
  expect(stdout).toMatch(/^GPU advice +\S/m);
});

test('without the addon it fails with the remedy, and score still works', async () => {
  const { folder } = workspace({ 'gold.jsonl': '{"text": "Rain", "label": "wet"}\n' });
  for (const name of ['dist', 'package.json'])
    cpSync(join(root, name), join(folder, name), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction');
  const options = { main: join(folder, 'dist/cli/main.js'), cwd: folder };

  const stdout = expect.stringMatching(/^addon +cannot load$/m);
  expect(await acclimate(['doctor'], options)).toMatchObject({ ...failure('ADDON_UNAVAILABLE'), stdout });
  expect(await acclimate(['score', 'gold.jsonl', 'gold.jsonl'], options)).toMatchObject({ status: 0 });
});
