import { on } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { tinyModel } from '../support/models.js';
import { failure, jsonLines, parseLines, start, workspace } from './run.js';

const tagger = tinyModel('bert-tagger');
const notes = {
  'notes/a.txt': 'Ann met June on Monday. No rain since Friday.',
  'notes/b.txt': 'It is June.',
};
const call = ['adapt', tagger, 'notes', '-o', 'out', '--method', 'ptst', '--set', 'frozenLayers=1'];

test('saves a model that predict loads, and replaces it only when asked', async () => {
  const { folder, run } = workspace(notes);
  const { status, stdout } = await run(...call);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^corpus +2 documents, .*3 sentences/m);
  expect(stdout).toMatch(/^entities +\d+ before, \d+ after/m);
  expect(readdirSync(join(folder, 'out'))).toEqual(expect.arrayContaining(['config.json', 'acclimate.json']));
  expect(parseLines((await run('predict', 'out', 'notes')).stdout)).toHaveLength(2);

  expect(await run(...call)).toMatchObject(failure('OUTPUT_EXISTS'));
  expect(await run(...call, '--overwrite')).toMatchObject({ status: 0 });
});

test('flags win over --config, setting by setting', async () => {
  const method = { name: 'ptst', epochs: 4, temperature: 1.5, frozenLayers: 1 };
  const config = JSON.stringify({ method, seed: 1, output: 'out', units: 'pieces' });
  const { run } = workspace({ ...notes, 'run.json': `\uFEFF${config}` });
  const flags = ['--config', 'run.json', '--seed', '7', '--set', 'epochs=2', '--json'];
  const report = JSON.parse((await run('adapt', tagger, 'notes', ...flags)).stdout);
  expect(report).toMatchObject({ seed: 7, units: 'pieces', settings: { epochs: 2, temperature: 1.5 } });
  expect(report.epochs).toHaveLength(2);
});

test('--test compares the source with the result in one line, with and without --rules', async () => {
  const gold = jsonLines([{ text: 'No rain.', spans: [{ start: 3, end: 7, label: 'PER' }] }]);
  const { run } = workspace({ ...notes, 'gold.jsonl': gold, 'rules.csv': 'rain,PER\n' });
  const { stdout } = await run(...call, '--test', 'gold.jsonl', '--rules', 'rules.csv');
  expect(stdout).toMatch(/^test +F1 [\d.]+ → [\d.]+ \(.*95% interval .*without rules\)/m);
});

test('--preset paper lies under --set', async () => {
  const { stdout } = await workspace(notes).run(...call, '--preset', 'paper', '--set', 'epochs=1', '--json');
  expect(JSON.parse(stdout).settings).toMatchObject({ maxSentenceTokens: 30, epochs: 1, frozenLayers: 1 });
});

test('with no --method it is auto, whose inner method takes dotted keys', async () => {
  const flags = ['--set', 'using=ptst', '--set', 'using.temperature=3', '--json'];
  const { stdout } = await workspace(notes).run('adapt', tagger, 'notes', '-o', 'out', ...flags);
  expect(JSON.parse(stdout)).toMatchObject({ method: 'auto', settings: { using: 'ptst', temperature: 3 } });
});

test.each([
  [['--set', 'epoch=2'], /"epoch"/],
  [['--set', 'epochs.most=2'], /"epochs"/],
  [['--set', 'epochs=many'], /epochs/],
  [['--method', 'magic'], /ptst/],
  [['--units', 'letters'], /units/],
  [['--config', 'typo.json'], /"sead"/],
  [['--config', 'list.json'], /JSON object/],
  [['--config', 'notes/a.txt'], /^(?!.*Ann).*not valid JSON/],
])('%j is a wrong call, and writes nothing', async (flags, message) => {
  const { folder, run } = workspace({ ...notes, 'typo.json': '{ "sead": 1 }', 'list.json': '[]' });
  const result = await run(...call, ...flags);
  expect(result).toMatchObject(failure('OPTION_INVALID'));
  expect(result.stderr).toMatch(message);
  expect(readdirSync(folder)).not.toContain('out');
});

test('an empty corpus and a classifier are failures', async () => {
  expect(await workspace({ 'notes/a.txt': ' \n' }).run(...call)).toMatchObject(failure('EMPTY_CORPUS'));
  const withClassifier = call.with(1, tinyModel('roberta-classifier'));
  expect(await workspace(notes).run(...withClassifier)).toMatchObject(failure('WRONG_TASK'));
});

(process.platform === 'win32' ? test.skip : test)(
  'Ctrl-C stops training soon, and leaves no output',
  async () => {
    const { folder } = workspace({
      'notes/a.txt': 'Ann met June on Monday. No rain since Friday. '.repeat(3000),
    });
    const { child, ended } = start([...call, '--set', 'epochs=1000'], { cwd: folder });
    for await (const [line] of on(child.stderr, 'data', { close: ['end'] }))
      if (/^acclimate: [a-z ]+ \d+%, .* left/m.test(line)) break;

    // Twice, as under npm, which forwards the signal that the terminal has sent.
    child.kill('SIGINT');
    child.kill('SIGINT');
    const result = await ended;
    expect(result).toMatchObject({ signal: 'SIGINT', stdout: '' });
    expect(result.stderr).toContain('acclimate: ABORTED: ');
    expect(readdirSync(folder).filter((name) => !name.endsWith('.checkpoint'))).toEqual(['notes']);
  },
);
