import { readFileSync } from 'node:fs';
import { acclimate, failure } from './run.js';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const COMMANDS = [
  'adapt',
  'train',
  'sweep',
  'suggest',
  'export',
  'predict',
  'evaluate',
  'score',
  'bench',
  'doctor',
];

test('--version is that of the package', async () => {
  const { version } = JSON.parse(read('package.json'));
  expect(await acclimate(['--version'])).toMatchObject({ status: 0, stdout: `${version}\n` });
});

test('--help lists the commands, and a call with none shows it as a wrong call', async () => {
  const help = await acclimate(['--help']);
  expect(help.status).toBe(0);
  for (const command of COMMANDS) expect(help.stdout).toContain(`\n  ${command} `);
  expect(await acclimate([])).toMatchObject({ status: 2, stdout: '', stderr: help.stdout });
});

test.each([
  [['adpat'], /Did you mean adapt/],
  [['adapt', 'model'], /data/],
  [['adapt', 'model', 'data', '--method', 'ptst'], /-o \(--output\)/],
  [['adapt', 'model', 'data', '-o', 'out', '--set', 'epochs'], /KEY=VALUE/],
  [['adapt', 'model', 'data', '-o', 'out', '--seed', 'abc'], /--seed.*number/],
  [['adapt', 'model', 'data', '-o', 'out', '--config', 'absent.json'], /absent\.json/],
  [['predict', 'model', 'data', '--thread', '2'], /Did you mean --threads/],
  [['predict', 'model', 'data', '--decoder', 'beam'], /viterbi, argmax/],
  [['score', 'a', 'b', 'c'], /too many arguments/],
  [['score', 'a', 'b', '--label-map', 'PER'], /GOLD=MODEL/],
])('%j is a wrong call', async (args, message) => {
  const result = await acclimate(args);
  expect(result).toMatchObject(failure('OPTION_INVALID'));
  expect(result.stderr).toMatch(message);
});
