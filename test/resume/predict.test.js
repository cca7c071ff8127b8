import { readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { exportOnnx } from '../../dist/index.js';
import { bytesOf, failure as failureOf, load } from '../api/support.js';
import { acclimate, failure, jsonLines, MAIN, workspace } from '../cli/run.js';
import { describeWithMpi, mpirun } from '../ranks/support.js';
import { tinyModel } from '../support/models.js';
import { classified, tagged, textsOf } from '../support/toy.js';

const [tagger, classifier] = ['roberta-tagger', 'roberta-classifier'].map(tinyModel);
const texts = textsOf(tagged(600, 1));
const rowsOf = (some) => jsonLines(some.map((text) => ({ text })));
const FILES = { 'data.jsonl': rowsOf(texts), 'instances.jsonl': rowsOf(textsOf(classified(600))) };
const preload = new URL('killed-predict.js', import.meta.url).href;

/** A command in a folder of its own, whose output is `out/NAME`. */
function command(model, data, name, ...flags) {
  const { folder } = workspace(FILES);
  const args = ['predict', model, data, '-o', `out/${name}`, '--threads', '1', ...flags];
  const run = (more = [], env = {}) => acclimate([...args, ...more], { cwd: folder, env });
  const out = join(folder, 'out');
  return {
    ...{ folder, args, out, run, log: join(out, `.${name}.checkpoint`, 'predictions.log') },
    async kill(saves) {
      const ended = await run(['--resume'], { SAVES: String(saves), NODE_OPTIONS: `--import ${preload}` });
      expect([ended.signal, readdirSync(out)]).toEqual(['SIGKILL', [`.${name}.checkpoint`]]);
    },
  };
}

/** The header, then one for each save. */
const linesOf = (log) => readFileSync(log, 'utf8').trim().split('\n');

test.each([
  [tagger, 'data.jsonl', 'rows.csv.gz', []],
  [tagger, 'data.jsonl', 'folder', ['--format', 'brat']],
  [classifier, 'instances.jsonl', 'rows.jsonl', []],
])(
  'killed twice, and once in the middle of a save, it writes what an unbroken run does: %#',
  async (model, data, name, flags) => {
    const [whole, broken] = [0, 1].map(() => command(model, data, name, ...flags));
    await whole.run();
    await broken.kill(2);
    const [header, first] = linesOf(broken.log);
    truncateSync(broken.log, statSync(broken.log).size - 9);
    await broken.kill(2);
    expect(linesOf(broken.log)).toEqual([header, first, expect.any(String), expect.any(String)]);
    expect(await broken.run(['--resume'])).toMatchObject({ status: 0, stderr: '' });
    expect(bytesOf(broken.out)).toEqual(bytesOf(whole.out));
    expect(readdirSync(broken.out)).toEqual([name]);
  },
);

test('the checkpoint is private, has none of the text, and is not taken for that of another run', async () => {
  const { folder, out, log, run, kill, args } = command(tagger, 'data.jsonl', 'rows.jsonl');
  await kill(2);
  const saved = readFileSync(log, 'utf8');
  expect(saved).not.toMatch(/Ann|Monday|rain/);
  expect(statSync(join(log, '..')).mode & 0o777).toBe(0o700);

  const refused = async (ended, cause) => {
    expect(await ended).toMatchObject(failure('CHECKPOINT_MISMATCH'));
    expect((await ended).stderr).toContain(cause);
    expect(readFileSync(log, 'utf8')).toBe(saved);
  };
  await refused(run(['--resume', '--decoder', 'argmax']), '"decoder"');
  await refused(
    acclimate([...args.with(1, tinyModel('bert-tagger')), '--resume'], { cwd: folder }),
    '"model" has changed',
  );
  writeFileSync(join(folder, 'data.jsonl'), rowsOf(texts.slice(1)));
  await refused(run(['--resume']), '"data" has changed');

  await refused(run(), '"data" has changed');

  expect(await run(['--overwrite'])).toMatchObject({ status: 0, stderr: '' });
  expect(readdirSync(out)).toEqual(['rows.jsonl']);
  // A job's script can always give the flag.
  expect(await run(['--resume'])).toMatchObject({ status: 0, stderr: '' });
  writeFileSync(join(folder, 'data.jsonl'), FILES['data.jsonl']);
  expect(await run(['--resume'])).toMatchObject(failure('OUTPUT_EXISTS'));
  expect(await acclimate(['predict', tagger, 'data.jsonl', '--resume'], { cwd: folder })).toMatchObject(
    failure('OPTION_INVALID'),
  );
});

test.each([
  [[], texts],
  [['--overwrite'], texts],
  [['--overwrite'], texts.with(590, 'Ann')],
])('%#: the same command goes on by itself, and says so', async (flags, now) => {
  const [whole, broken] = [0, 1].map(() => command(tagger, 'data.jsonl', 'rows.jsonl'));
  await broken.kill(2);
  for (const { folder } of [whole, broken]) writeFileSync(join(folder, 'data.jsonl'), rowsOf(now));
  await whole.run();
  expect(await broken.run(flags)).toMatchObject({ status: 0, stderr: expect.stringContaining('Resuming') });
  expect(bytesOf(broken.out)).toEqual(bytesOf(whole.out));
});

test('an export resumes too, and goes on from what was saved', async () => {
  const exported = join(workspace().folder, 'export');
  await exportOnnx({ model: classifier, output: exported });
  const { out, run, kill } = command(exported, 'instances.jsonl', 'rows.tsv');
  await kill(1);
  expect(await run(['--resume'])).toMatchObject({ status: 0, stderr: '' });
  expect(readFileSync(join(out, 'rows.tsv'), 'utf8').trim().split('\n')).toHaveLength(600);
});

describeWithMpi('under mpirun', () => {
  test('two ranks go on from what one saved', async () => {
    const [whole, broken] = [0, 1].map(() => command(tagger, 'data.jsonl', 'rows.jsonl'));
    await Promise.all([whole.run(), broken.kill(1)]);
    expect(await mpirun(2, [MAIN, ...broken.args, '--resume'], { cwd: broken.folder })).toMatchObject({
      status: 0,
    });
    expect(bytesOf(broken.out)).toEqual(bytesOf(whole.out));
  });
});

test('a stream goes on after the predictions that its caller has, with the same ids', async () => {
  const model = await load(tagger);
  const rest = async (skip) => {
    const found = [];
    for await (const prediction of model.predictStream(texts.values(), { skip })) found.push(prediction);
    return found;
  };
  expect(await rest(417)).toEqual((await model.predict(texts)).slice(417));
  expect(await rest(600)).toEqual([]);
  await expect(rest(601)).rejects.toMatchObject(failureOf('OPTION_INVALID', /only 600/));
});
