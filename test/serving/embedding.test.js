// An export inside a program of the user's, and from the command. test/serving/programs.js has the programs.
import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { acclimate, failure, jsonLines, parseLines, workspace } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { tagged } from '../support/toy.js';
import { expectSame, exported } from './support.js';

const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const source = tinyModel('bert-tagger');
let folder;
beforeAll(async () => (folder = await exported(source)));

test.each([
  ['loads no engine into itself, and exits with a model that was never disposed of', 'forget', 0, '[]\n'],
  ['may call process.exit() during a prediction', 'exit', 7, ''],
  ['gets one answer from both backends in workers, which it may terminate at work', 'workers', 0, '1\n'],
  ['has an export answer during adapt()', 'duringAdapt', 0, 'true\nABORTED\n'],
  [
    "is told if onnxruntime's process is killed, and leaves none behind",
    'signals',
    0,
    'predicted\npredicted\nENGINE_FAILED\n[]\n',
  ],
])('a program %s', async (_, program, status, stdout) => {
  const main = inCheckout('test/serving/programs.js');
  expect(await acclimate([program, source, folder], { main })).toEqual({
    status,
    signal: null,
    stdout,
    stderr: '',
  });
});

test('the command exports, and a copy of the package with no addon predicts from it', async () => {
  const { folder: cwd, run } = workspace({ 'gold.jsonl': jsonLines(tagged(5)) });
  const made = await run('export', source, '-o', 'out', '--json');
  expect(JSON.parse(made.stdout)).toMatchObject({
    file: join('out', 'onnx', 'model.onnx'),
    precision: 'fp32',
  });

  const copy = join(cwd, 'package');
  for (const name of ['dist', 'package.json'])
    cpSync(inCheckout(name), join(copy, name), { recursive: true });
  mkdirSync(join(copy, 'node_modules'));
  const install = (name) => symlinkSync(inCheckout(`node_modules/${name}`), join(copy, 'node_modules', name));
  readdirSync(inCheckout('node_modules'))
    .filter((name) => name !== 'onnxruntime-node')
    .forEach(install);
  const predict = (model) =>
    acclimate(['predict', model, 'gold.jsonl'], { cwd, main: join(copy, 'dist/cli/main.js') });

  expect(await predict(source)).toMatchObject(failure('ADDON_UNAVAILABLE'));
  expect(await predict('out')).toMatchObject(failure('RUNTIME_UNAVAILABLE'));
  install('onnxruntime-node');
  expectSame(
    parseLines((await predict('out')).stdout),
    parseLines((await run('predict', source, 'gold.jsonl')).stdout),
  );
});
