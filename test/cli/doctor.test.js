import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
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
