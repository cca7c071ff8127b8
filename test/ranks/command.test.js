import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isOneOfSeveral } from '../../dist/engine/launcher.js';
import { acclimate, failure, jsonLines, MAIN, workspace } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { tagged } from '../support/toy.js';
import { describeWithMpi, mpirun } from './support.js';

const model = tinyModel('roberta-tagger');
const rows = (count, seed) => jsonLines(tagged(count, seed).map(({ text }) => ({ text })));
const { folder, run } = workspace({ 'many.jsonl': rows(1500, 1), 'few.jsonl': rows(20, 2) });
const read = (name) => readFileSync(join(folder, name), 'utf8');
const PREDICT = ['predict', model, '--threads', '1'];

test.each([
  [{ OMPI_COMM_WORLD_SIZE: '4' }, true],
  [{ OMPI_COMM_WORLD_SIZE: '1' }, false],
  [{ OMPI_COMM_WORLD_SIZE: '4', ACCLIMATE_MPI: '0' }, false],
  [{ PMIX_RANK: '0', SLURM_STEP_NUM_TASKS: '8' }, true],
  [{ PMI_RANK: '0', SLURM_STEP_NUM_TASKS: '8' }, true],
  [{ SLURM_STEP_NUM_TASKS: '8' }, false],
  [{ SLURM_NTASKS: '8' }, false],
  [{}, false],
])('in the environment %j, being one of several ranks is %s', (env, expected) => {
  expect(isOneOfSeveral({ env })).toBe(expected);
});

test('a launched command says what to do where Open MPI does not load, and one on its own never asks', async () => {
  const env = { LD_LIBRARY_PATH: workspace({ 'libmpi.so.40': 'not a library' }).folder };
  const options = (more) => ({ cwd: folder, env: { ...env, ...more } });
  const launched = await acclimate([...PREDICT, 'few.jsonl'], options({ OMPI_COMM_WORLD_SIZE: '2' }));
  expect(launched).toMatchObject(failure('MPI_UNAVAILABLE'));
  expect(await acclimate([...PREDICT, 'few.jsonl'], options())).toMatchObject({ status: 0, stderr: '' });
});

describeWithMpi('under mpirun', () => {
  const launch = (...args) => mpirun(2, [MAIN, ...args], { cwd: folder });

  test('adapt reports once, and saves one model', async () => {
    const { stdout, ...ended } = await launch(
      'adapt',
      model,
      'few.jsonl',
      '-o',
      'out/model',
      '--method',
      'ptst',
      '--json',
    );
    expect(ended.status).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({ ranks: 2, corpus: { sentences: 20 } });
    expect(readdirSync(join(folder, 'out'))).toEqual(['model']);
  });

  test('predict writes the rows of one process, in order, to a file or to standard output', async () => {
    const { stdout } = await run(...PREDICT, 'many.jsonl');
    expect(await launch(...PREDICT, 'many.jsonl', '--quiet')).toEqual({ status: 0, stdout, stderr: '' });
    expect(await launch(...PREDICT, 'many.jsonl', '-o', 'shared.jsonl')).toMatchObject({
      status: 0,
      stdout: '',
    });
    expect(read('shared.jsonl')).toBe(stdout);
  });

  test('a wrong call is told once, with its usual status', async () => {
    const { status, stderr } = await launch('adapt', model, 'few.jsonl', '-o', 'never', '--method', 'other');
    expect(status).toBe(2);
    expect(stderr.match(/acclimate: \w+/g)).toEqual(['acclimate: OPTION_INVALID']);
  });

  test('ranks with different commands stay separate runs', async () => {
    const parts = ['few', 'many'].map((name) => [MAIN, ...PREDICT, `${name}.jsonl`, '-o', `${name}.out`]);
    expect(await mpirun(1, parts, { cwd: folder })).toMatchObject({ status: 0 });
    expect(['few.out', 'many.out'].map((name) => read(name).split('\n').length)).toEqual([21, 1501]);
  });
});
