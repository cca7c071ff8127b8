import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { tinyModel } from '../support/models.js';
import { LEARNING, tagged } from '../support/toy.js';
import { failure, jsonLines, parseLines, workspace } from './run.js';

const files = {
  'gold.jsonl': jsonLines(tagged(128)),
  'test.jsonl': jsonLines(tagged(8, 1)),
  'run.json': JSON.stringify({ ...LEARNING, epochs: 1 }),
  'rules.csv': 'phrase;label\r\nrain;PER\r\n',
  'cue.jsonl': jsonLines([{ text: 'no rain', spans: [{ start: 0, end: 2, label: 'Cue' }] }]),
};

test('trains a bare encoder, and saves rules that predict applies unless told not to', async () => {
  const { run } = workspace({ ...files, 'a.txt': 'the rain on Monday.' });
  const flags = [
    '--config',
    'run.json',
    '--set',
    `epochs=${LEARNING.epochs}`,
    '--test',
    'test.jsonl',
    '--rules',
    'rules.csv',
  ];
  const { status, stdout } = await run(
    'train',
    tinyModel('roberta-encoder'),
    'gold.jsonl',
    '-o',
    'out',
    ...flags,
  );
  expect(status).toBe(0);
  expect(stdout).toMatch(/^method +supervised[^]*^test +F1 \d/m);
  const found = async (...more) =>
    parseLines((await run('predict', 'out', 'a.txt', ...more)).stdout)[0].spans.map(({ text }) => text);
  expect(await Promise.all([found(), found('--no-rules')])).toEqual([['rain', 'Monday'], ['Monday']]);
});

test('a label that the model lacks needs --add-labels', async () => {
  const { folder, run } = workspace(files);
  const call = ['train', tinyModel('bert-tagger'), 'cue.jsonl', '-o', 'out', '--json'];
  const refused = await run(...call);
  expect(refused).toMatchObject(failure('INPUT_INVALID'));
  expect(refused.stderr).toMatch(/cue\.jsonl:1.*--add-labels/);
  expect(readdirSync(folder)).not.toContain('out');
  expect(JSON.parse((await run(...call, '--add-labels')).stdout)).toMatchObject({ method: 'supervised' });
  expect(readdirSync(join(folder, 'out'))).toContain('model.safetensors');
});
