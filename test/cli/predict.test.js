import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tinyModel } from '../support/models.js';
import { failure, jsonLines, parseLines, start, workspace } from './run.js';

const tagger = tinyModel('bert-tagger');
const classifier = tinyModel('roberta-classifier');
const notes = { 'notes/a.txt': '\u{1F327} Ann met June on Monday.', 'notes/b.txt': 'No rain since Friday.' };
const instances = ['there is no <e> rain </e>', 'the <e> rain </e> is on'];

test('a tagger writes JSON Lines, with offsets in code points', async () => {
  const { status, stdout, stderr } = await workspace(notes).run('predict', tagger, 'notes');
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  const rows = parseLines(stdout);
  expect(rows.map(({ text }) => text)).toEqual(Object.values(notes));
  expect(rows[0].spans).not.toEqual([]);
  for (const { text, spans } of rows) {
    for (const span of spans) expect([...text].slice(span.start, span.end).join('')).toBe(span.text);
  }
});

test('an earlier output is kept unless --overwrite is given', async () => {
  const { folder, run } = workspace({ ...notes, 'out.jsonl': 'earlier' });
  const written = () => readFileSync(join(folder, 'out.jsonl'), 'utf8');
  const call = ['predict', tagger, 'notes', '-o', 'out.jsonl'];
  expect(await run(...call)).toMatchObject(failure('OUTPUT_EXISTS'));
  expect(written()).toBe('earlier');
  expect(await run(...call, '--overwrite')).toMatchObject({ status: 0, stdout: '' });
  expect(parseLines(written())).toHaveLength(2);
});

test.each(['viterbi', 'argmax'])('evaluate and score agree with predict under %s', async (decoder) => {
  const { run } = workspace(notes);
  await run('predict', tagger, 'notes', '-o', 'gold.jsonl', '--decoder', decoder);
  const evaluated = await run('evaluate', tagger, 'gold.jsonl', '--decoder', decoder, '--json');
  const scored = await run('score', 'gold.jsonl', 'gold.jsonl', '--json');
  const { byLabel } = JSON.parse(scored.stdout);
  expect(JSON.parse(evaluated.stdout)).toMatchObject({ f1: 1, documents: 2, byLabel });
});

test('predict and evaluate take --config, --set over it, and flags over both', async () => {
  const { run } = workspace({
    ...notes,
    'gold.jsonl': jsonLines([{ text: 'rain', spans: [{ start: 0, end: 4, label: 'PER' }] }]),
    'run.json': JSON.stringify({ units: 'letters', rules: 'absent.csv', decoder: 'argmax' }),
    'rules.csv': 'rain,PER\n',
  });
  const flags = [
    '--config',
    'run.json',
    '--set',
    'units=words',
    '--set',
    'rules=absent.csv',
    '--rules',
    'rules.csv',
  ];
  const [, { spans }] = parseLines((await run('predict', tagger, 'notes', ...flags)).stdout);
  expect(spans).toContainEqual({ start: 3, end: 7, label: 'PER', text: 'rain', score: 1 });
  expect((await run('evaluate', tagger, 'gold.jsonl', ...flags)).stdout).toMatch(/without rules/i);
  for (const command of ['predict', 'evaluate'])
    expect(await run(command, tagger, 'gold.jsonl', '--set', 'epochs=2')).toMatchObject(
      failure('OPTION_INVALID'),
    );
});

test('a tagger writes an Anafora folder', async () => {
  const { folder, run } = workspace(notes);
  expect(await run('predict', tagger, 'notes', '--format', 'anafora', '-o', 'out')).toMatchObject({
    status: 0,
  });
  const files = readdirSync(join(folder, 'out'), { recursive: true });
  expect(files.filter((file) => file.endsWith('.xml'))).toHaveLength(2);
});

test('a classifier writes a label on each line, and is evaluated', async () => {
  const { folder, run } = workspace({ 'test.tsv': `${instances.join('\n')}\n` });
  const { status, stdout } = await run('predict', classifier, 'test.tsv', '--format', 'tsv');
  expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringMatching(/^(-?1\n){2}$/) });
  const labels = stdout.split('\n');
  await writeFile(join(folder, 'gold.tsv'), instances.map((line, at) => `${labels[at]}\t${line}\n`).join(''));
  expect((await run('evaluate', classifier, 'gold.tsv')).stdout).toContain('accuracy 100.0%');
});

test('bad input at the end stops the run before it prints anything', async () => {
  const { run } = workspace({ 'rows.jsonl': `${jsonLines(Array(2000).fill({ text: 'Ann met June.' }))}{\n` });
  expect(await run('predict', tagger, 'rows.jsonl')).toMatchObject(failure('INPUT_INVALID'));
});

test.each([
  ['MODEL_NOT_FOUND', ['./absent', 'notes']],
  ['INPUT_NOT_FOUND', [tagger, 'absent']],
  ['OPTION_INVALID', [tagger, 'notes', '--format', 'tsv']],
  ['OPTION_INVALID', [tagger, 'notes', '--format', 'anafora']],
  ['OPTION_INVALID', [tagger, 'notes', '--threads', '0']],
])('fails with %s (%#)', async (code, args) => {
  expect(await workspace(notes).run('predict', ...args)).toMatchObject(failure(code));
});

(process.platform === 'win32' ? test.skip : test)('a pipe is read once', async () => {
  const { folder, run } = workspace();
  const pipe = join(folder, 'pipe.jsonl');
  execFileSync('mkfifo', [pipe]);
  const writer = spawn('sh', ['-c', `echo '{"text": "Ann"}' > pipe.jsonl`], { cwd: folder });
  const { stdout } = await run('predict', tagger, pipe);
  writer.kill();
  expect(parseLines(stdout)).toMatchObject([{ text: 'Ann' }]);
});

test('a reader that leaves early, as head does, is no failure', async () => {
  const { folder } = workspace({ 'rows.jsonl': jsonLines(Array(5000).fill({ text: 'Ann met June.' })) });
  const { child, ended } = start(['predict', tagger, 'rows.jsonl', '--quiet'], { cwd: folder });
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await ended).toMatchObject({ status: 0, stderr: '' });
});
