import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { tinyModel } from '../support/models.js';
import { tagged } from '../support/toy.js';
import { failure, jsonLines, workspace } from './run.js';

const files = { 'gold.jsonl': jsonLines(tagged(6)) };
const call = [
  'sweep',
  tinyModel('bert-tagger'),
  'gold.jsonl',
  '--method',
  'ptst',
  '--set',
  'epochs=1',
  '--threads',
  '1',
];

test('a grid prints a row for each setting, saves the chosen one, and goes on from its folder', async () => {
  const { folder, run } = workspace(files);
  const flags = ['--seeds', '1,2', '--dev', 'gold.jsonl', '--test', 'gold.jsonl', '-o', 'out'];
  const { status, stdout } = await run(...call, ...flags, '--grid', 'temperature=1,2');
  expect(status).toBe(0);
  expect(stdout.match(/^temperature=\d +[\d.]+%? +[\d.]+%? /gm)).toHaveLength(2);
  expect(stdout.match(/chosen/g)).toHaveLength(1);
  expect(readdirSync(join(folder, 'out'))).toEqual(['best', 'runs', 'sweep.json']);
  expect((await run(...call, ...flags, '--grid', 'temperature=1,2,3')).stdout).toContain('4 finished run(s)');
});

test('--range draws --trials settings, at every point of the grid', async () => {
  const flags = [
    '--range',
    'learningRate=1e-5:1e-3:log',
    '--trials',
    '3',
    '--grid',
    'schedule=linear,constant',
    '--json',
  ];
  const { stdout, stderr } = await workspace(files).run(...call, ...flags);
  const settings = JSON.parse(stdout).trials.map(({ reports }) => reports[0].settings);
  expect(settings.map(({ schedule }) => schedule[0]).join('')).toBe('lclclc');
  expect(new Set(settings.map(({ learningRate }) => learningRate)).size).toBe(3);
  expect(stderr).toMatch(/no dev set/);
});

test.each([[[]], [['--range', 'learningRate=1e-5']], [['--grid', 'epoch=1,2']]])(
  '%j is a wrong call',
  async (flags) => {
    expect(await workspace(files).run(...call, ...flags)).toMatchObject(failure('OPTION_INVALID'));
  },
);
