// What examples/Dockerfile does, without Docker.
import { cpSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { toyTagger } from '../api/support.js';
import { expectSame, exported, serving } from '../serving/support.js';
import { install, pack, root, scratch, succeed } from './support.js';

test('the copy for serving answers from an export, and has only this platform’s binaries', async () => {
  const [app, image] = [install(pack(), { npm_config_ignore_scripts: 'true' }), scratch()];
  for (const name of ['onnxruntime-node', 'onnxruntime-common'])
    cpSync(join(root, 'node_modules', name), join(app, 'node_modules', name), { recursive: true });
  succeed(app, ['node', 'node_modules/acclimate/scripts/setup/for-serving.js', image]);
  const files = readdirSync(image, { recursive: true });
  expect(files.filter((file) => /\.node$/.test(file) && !file.includes(process.platform))).toEqual([]);
  expect(files.reduce((bytes, file) => bytes + statSync(join(image, file)).size, 0)).toBeLessThan(100e6);

  const model = (await toyTagger()).model;
  const { ask } = await serving(
    await exported(model),
    [],
    {},
    join(image, 'node_modules/acclimate/dist/cli/main.js'),
  );
  const inputs = ['Ann met June on Monday.'];
  expectSame((await ask('/v1/predict', { inputs })).body.predictions, await model.predict(inputs));
  expect((await ask('/v1/reload', {})).status).toBe(200);
});
