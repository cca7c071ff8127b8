// No output may destroy an input, be read as one, or be open to more people than what it replaces.
import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  existsSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { withClaim } from '../../dist/claim.js';
import { refuseOverlap } from '../../dist/formats/overlap.js';
import { exportOnnx } from '../../dist/index.js';
import { adapt, bytesOf, failure as failureOf, load, sweep } from '../api/support.js';
import { tinyModel } from '../support/models.js';
import { tagged, textsOf } from '../support/toy.js';
import { failure, jsonLines, MAIN, workspace } from './run.js';

const FILES = {
  'gold.jsonl': jsonLines(tagged(4)),
  'notes/a.txt': 'Ann met June.',
  'rules.csv': 'rain,PER\n',
  'config.json': '{}',
};
const quick = { data: textsOf(tagged(4)), method: { name: 'ptst', epochs: 1 } };

function withModel(name = 'bert-tagger') {
  const space = workspace(FILES);
  cpSync(tinyModel(name), join(space.folder, 'src'), { recursive: true });
  return { ...space, at: (path) => join(space.folder, path) };
}

test.each([
  'predict src gold.jsonl -o gold.jsonl',
  'predict src notes -o notes/spans.jsonl',
  'predict src notes -o config.json --config config.json',
  'suggest src notes --labelled gold.jsonl -o gold.jsonl',
  'adapt src notes -o src',
  'train src gold.jsonl -o src',
  'sweep src notes --grid epochs=1 -o notes/sweep',
  'export src -o .',
])('%s is refused, with no advice to overwrite', async (command) => {
  const { folder, run } = withModel();
  const before = bytesOf(folder);
  for (const flags of [[], ['--overwrite']]) {
    const ended = await run(...command.split(' '), ...flags);
    expect(ended).toMatchObject(failure('OPTION_INVALID'));
    expect(ended.stderr).toMatch(/input(?![^]*overwrite)/);
  }
  expect(bytesOf(folder)).toEqual(before);
});

describe('an overlap is found under any name', () => {
  let at;
  beforeAll(() => {
    ({ at } = withModel());
    symlinkSync(at('notes'), at('linked'));
    symlinkSync(at('notes/new.jsonl'), at('dangling.jsonl'));
    linkSync(at('gold.jsonl'), at('hard.jsonl'));
  });
  const check = (output, reads) =>
    refuseOverlap(
      at(output),
      Object.fromEntries(Object.entries(reads).map(([key, path]) => [key, at(path)])),
    );

  test.each([
    ['hard.jsonl', { test: 'gold.jsonl' }],
    ['notes/../rules.csv', { hints: 'rules.csv' }],
    ['linked/deep/out.jsonl', { data: 'notes' }],
    ['dangling.jsonl', { data: 'notes' }],
    ['notes', { data: 'linked/a.txt' }],
    ['notes', { data: '*/a.txt' }],
    ['new.jsonl', { dev: '*.jsonl' }],
    ['src/config.json', { model: 'src' }],
  ])('%s, with %j', (output, reads) =>
    expect(check(output, reads)).rejects.toMatchObject({ code: 'OPTION_INVALID' }),
  );

  test.each([
    ['notes-2', { data: 'notes' }],
    ['notes/spans.jsonl', { data: 'notes/*.txt' }],
    ['notes/spans.jsonl', { data: 'notes/a.txt' }],
    ['notes/.hidden/out', { data: 'notes' }],
    ['src/spans.jsonl', { model: 'src' }],
  ])('but not in %s, with %j', (output, reads) => expect(check(output, reads)).resolves.toBeUndefined());
});

(process.platform === 'linux' ? test : test.skip)("a shell's redirections count too", () => {
  const { folder, at } = withModel();
  const run = (stdio, ...args) =>
    spawnSync(process.execPath, [MAIN, 'predict', 'src', ...args], { cwd: folder, stdio }).status;
  expect(run([openSync(at('gold.jsonl')), 'pipe', 'pipe'], '-', '-o', 'gold.jsonl', '--overwrite')).toBe(2);
  expect(run(['pipe', openSync(at('notes/out.jsonl'), 'w'), 'pipe'], 'notes')).toBe(2);
});

test('a model of ours is updated in place, and an adapter never replaces its base', async () => {
  const { at } = withModel('roberta-encoder');
  await adapt({ ...quick, model: tinyModel('bert-tagger'), output: at('ours') });
  const before = bytesOf(at('ours'));
  await adapt({ ...quick, model: at('ours'), output: at('ours'), overwrite: true });
  expect(bytesOf(at('ours'))).not.toEqual(before);

  cpSync(tinyModel('roberta-tagger-lora'), at('adapter'), { recursive: true });
  const file = at('adapter/adapter_config.json');
  const config = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ ...config, base_model_name_or_path: at('src') }));
  await expect(
    adapt({ ...quick, model: at('adapter'), output: at('src'), overwrite: true }),
  ).rejects.toMatchObject(failureOf('OPTION_INVALID', /an input/));
});

test('a dangling link gets the output where it points, or fails before any work', async () => {
  const { at, run } = withModel();
  symlinkSync('far/away', at('model'));
  symlinkSync('far/spans.jsonl', at('spans.jsonl'));
  symlinkSync('gold.jsonl/below', at('impossible'));
  await adapt({ ...quick, model: at('src'), output: at('model') });
  await run('predict', 'model', 'notes', '-o', 'spans.jsonl');
  expect(readdirSync(at('far')).sort()).toEqual(['away', 'spans.jsonl']);
  const progress = [];
  await expect(
    adapt({
      ...quick,
      model: at('src'),
      output: at('impossible'),
      onProgress: (step) => progress.push(step),
    }),
  ).rejects.toMatchObject({ code: 'WRITE_FAILED' });
  expect(progress).toEqual([]);
});

test('one run at a time has an output, whatever it is, and clears up after a killed one', async () => {
  const { at, run } = withModel();
  await exportOnnx({ model: at('src'), output: at('export') });
  await withClaim(at('spans.jsonl'), async () =>
    expect(await run('predict', 'export', 'notes', '-o', 'spans.jsonl')).toMatchObject(
      failure('OUTPUT_BUSY'),
    ),
  );
  const swept = { ...quick, model: at('src'), grid: { epochs: [1] }, output: at('sweep') };
  await withClaim(at('sweep/sweep.json'), () =>
    expect(sweep(swept)).rejects.toMatchObject({ code: 'OUTPUT_BUSY' }),
  );

  const kill = `import fs from 'node:fs/promises'; import { syncBuiltinESMExports } from 'node:module';
    fs.rename = () => process.kill(process.pid, 'SIGKILL'); syncBuiltinESMExports();`;
  const preload = `data:text/javascript,${encodeURIComponent(kill)}`;
  const args = ['export', at('src'), '-o', at('out/export')];
  expect(spawnSync(process.execPath, ['--import', preload, MAIN, ...args]).signal).toBe('SIGKILL');
  expect(readdirSync(at('out'), { recursive: true }).join()).toContain('.partial');
  expect(await run(...args)).toMatchObject({ status: 0 });
  expect(readdirSync(at('out'))).toEqual(['export']);
});

(process.platform === 'win32' ? test.skip : test)('what is replaced stays as private as it was', async () => {
  const { at, run } = withModel();
  const modeOf = (path) => statSync(at(path)).mode & 0o777;
  writeFileSync(at('spans.jsonl'), '', { mode: 0o600 });
  await run('predict', 'src', 'notes', '-o', 'spans.jsonl', '--overwrite');
  expect([modeOf('spans.jsonl'), readFileSync(at('spans.jsonl'), 'utf8')]).toEqual([
    0o600,
    expect.stringContaining('Ann'),
  ]);

  mkdirSync(at('model'), { mode: 0o750 });
  await (await load(at('src'))).save(at('model'));
  for (const name of readdirSync(at('model'))) chmodSync(at(`model/${name}`), 0o600);
  await (await load(at('src'), { rules: at('rules.csv') })).save(at('model'), { overwrite: true });
  expect(existsSync(at('model/rules.csv'))).toBe(true);
  expect([
    modeOf('model'),
    ...new Set(readdirSync(at('model')).map((name) => modeOf(`model/${name}`))),
  ]).toEqual([0o750, 0o600]);
});
