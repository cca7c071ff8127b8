import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { defineMethod, fit, softLabelTerm } from '../../dist/experimental.js';
import { adapt, bytesOf, failure, load, newFolder, train, withValues } from '../api/support.js';
import { tinyModel } from '../support/models.js';
import { tagged, textsOf } from '../support/toy.js';
import { beside, checkpointOf, runFor, stopped } from './support.js';

const data = textsOf(tagged(12));
const method = { name: 'ptst', epochs: 2, batchSize: 4 };
let options, expected, warnings;

beforeAll(async () => {
  options = { model: await load(tinyModel('bert-tagger')), data, method };
  const output = newFolder();
  await adapt({ ...options, output });
  expected = bytesOf(output);
}, 300_000);
beforeEach(() => (warnings = jest.spyOn(process, 'emitWarning').mockImplementation(() => undefined)));
afterEach(() => warnings.mockRestore());

const expectWarning = (pattern) =>
  expect(warnings.mock.calls.map(([message]) => message)).toEqual([expect.stringMatching(pattern)]);

describe('resuming names the difference, and keeps the checkpoint', () => {
  let output, before;
  beforeAll(async () => {
    output = await stopped(2, adapt, options);
    before = bytesOf(checkpointOf(output));
  });

  test.each([
    [{ data: data.with(5, `${data[5]} `) }, '"data" has changed'],
    [{ data: data.toReversed() }, '"data" has changed'],
    [{ seed: 1 }, '"seed" was 0 and is 1'],
    [{ method: { ...method, learningRate: 0.5 } }, '"learningRate" was 0.000009 and is 0.5'],
    [{ method: { ...method, ensemble: true } }, '"ensemble" was false and is true; "members" .*'],
    [{ method: 'teacher-student' }, '"method" was "ptst" and is "teacher-student"'],
    [{ labelled: tagged(2), dev: tagged(2, 1) }, '"labelled" has changed; "dev" has changed'],
    [{ hints: [{ phrase: 'rain', label: 'PER' }] }, '"hints" has changed'],
  ])('%#: in the data or settings', async (change, named) => {
    for (const flags of [{}, { resume: true }, { resume: true, overwrite: true }]) {
      await expect(adapt({ ...options, ...change, output, ...flags })).rejects.toMatchObject(
        failure('CHECKPOINT_MISMATCH', `another run: ${named}\\. Give`),
      );
    }
    expect(bytesOf(checkpointOf(output))).toEqual(before);
  });

  test('in how the model is loaded, and in one of its frozen weights', async () => {
    const resume = (change) =>
      adapt({ ...options, model: tinyModel('bert-tagger'), ...change, output, resume: true });
    await expect(resume({ threads: 2, units: 'pieces' })).rejects.toThrow(
      /run: "units" was "words" and is "pieces"/,
    );
    const model = await withValues('bert-tagger', 'layers.0.expand.weight', [0.125]);
    await expect(resume({ model })).rejects.toThrow(/run: "model" has changed\./);
  });

  test('but not in ids, unread labels, the test set or where the model came from', async () => {
    const same = tagged(12).map((row, id) => ({ ...row, id: `row ${id}` }));
    const model = tinyModel('bert-tagger');
    const again = { ...options, model, data: same, test: tagged(3), output, resume: true };
    expect((await runFor(Infinity, adapt, again)).taken).toBe(4);
    expect(bytesOf(output)).toEqual(expected);
  });
});

test('train compares its labels too', async () => {
  const gold = tagged(12);
  const given = { model: options.model, data: gold, batchSize: 4 };
  const output = await stopped(2, train, given);
  await expect(
    train({ ...given, data: gold.with(0, { ...gold[0], spans: [] }), output, resume: true }),
  ).rejects.toMatchObject(failure('CHECKPOINT_MISMATCH', /"data" has changed/));
});

test('a method whose code has changed is refused', async () => {
  const every = (period) =>
    defineMethod({
      name: 'own',
      tasks: ['tagging'],
      defaults: { batchSize: 4 },
      fit(run, settings) {
        let term;
        const terms = async (step) => [
          step.starts(period) ? (term = await softLabelTerm(run, await step.outputs())) : term,
        ];
        return fit(run, settings, { terms });
      },
    });
  const output = await stopped(5, adapt, { ...options, method: every(1) });
  await expect(adapt({ ...options, method: every(0.5), output, resume: true })).rejects.toMatchObject(
    failure('CHECKPOINT_MISMATCH', /does not do what it did/),
  );
});

describe('a damaged checkpoint', () => {
  const edit = (file, change) => writeFileSync(file, change(readFileSync(file, 'latin1')), 'latin1');
  const flip = (text) => text.slice(0, 99) + String.fromCharCode(text.charCodeAt(99) ^ 1) + text.slice(100);

  test.each([
    ['one bit of its tensors', /\.bin$/, (file) => edit(file, flip)],
    ['tensors that are cut off', /\.bin$/, (file) => truncateSync(file, statSync(file).size - 1)],
    ['missing tensors', /\.bin$/, (file) => rmSync(file)],
    ['another count', /\.json$/, (file) => edit(file, (text) => text.replace('"steps":2', '"steps":3'))],
    ['an index that is cut off', /\.json$/, (file) => truncateSync(file, 50)],
    ['another file as its index', /\.json$/, (file) => writeFileSync(file, 'null')],
  ])('is refused for %s, and overwrite replaces it', async (_, pattern, damage) => {
    const output = await stopped(2, adapt, options);
    const folder = checkpointOf(output);
    const file = join(
      folder,
      readdirSync(folder).find((name) => pattern.test(name)),
    );
    damage(file);
    await expect(adapt({ ...options, output })).rejects.toMatchObject({
      ...failure('CHECKPOINT_CORRUPT', /--overwrite/),
      file,
    });
    await adapt({ ...options, output, overwrite: true });
    expect([bytesOf(output), beside(output)]).toEqual([expected, ['model']]);
  });

  test('is told from that of a later release', async () => {
    const output = await stopped(2, adapt, options);
    writeFileSync(join(checkpointOf(output), 'run.json'), '{"formatVersion":2}');
    await expect(adapt({ ...options, output, resume: true })).rejects.toThrow(/Upgrade acclimate/);
  });
});

test('a checkpoint is private, and holds none of the text', async () => {
  const folder = checkpointOf(await stopped(2, adapt, options));
  if (process.platform !== 'win32') expect(statSync(folder).mode & 0o777).toBe(0o700);
  for (const name of readdirSync(folder))
    expect(readFileSync(join(folder, name), 'latin1')).not.toMatch(/Monday/);
});

test.each([{}, { resume: false }, { overwrite: true }])(
  'the same run goes on by itself, with %j',
  async (flags) => {
    const output = await stopped(4, adapt, options);
    expect((await runFor(Infinity, adapt, { ...options, output, ...flags })).taken).toBe(2);
    expectWarning(/^Resuming the stopped run\.$/);
    expect([bytesOf(output), beside(output)]).toEqual([expected, ['model']]);
  },
);

test('it keeps the settings that it began with, and other threads only get a warning', async () => {
  const output = await stopped(4, adapt, { ...options, seed: 5 });
  const again = { model: tinyModel('bert-tagger'), data, method: 'ptst', output, threads: 2 };
  const { taken, report } = await runFor(Infinity, adapt, again);
  expect([taken, report]).toMatchObject([2, { seed: 5, settings: { epochs: 2, batchSize: 4 } }]);
  expect(report.warnings).toContainEqual(expect.stringMatching(/1 thread.*2 thread.*rounding/));
  expectWarning(/began with \(epochs=2 batchSize=4 seed=5\)/);
});

test.each([
  ['other data', { data: data.values() }, { data: data.slice(1) }],
  ['a setting that is now left out', {}, { method: { ...method, learningRate: 0.001 } }],
])('overwrite replaces the checkpoint of a run with %s', async (_, now, earlier) => {
  const output = await stopped(4, adapt, { ...options, ...earlier });
  expect((await runFor(Infinity, adapt, { ...options, ...now, output, overwrite: true })).taken).toBe(6);
  expect([bytesOf(output), warnings.mock.calls]).toEqual([expected, []]);
});

test("predict's checkpoint is not taken for a leftover", async () => {
  const output = newFolder();
  mkdirSync(checkpointOf(output));
  writeFileSync(join(checkpointOf(output), 'predictions.log'), 'saved');
  await expect(adapt({ ...options, output })).rejects.toMatchObject(
    failure('CHECKPOINT_MISMATCH', /predicting/),
  );
  await adapt({ ...options, output, overwrite: true });
  expect(beside(output)).toEqual(['model']);
});

test('resuming a finished run accepts its output, and no other', async () => {
  const output = newFolder();
  await adapt({ ...options, output, resume: true });
  expect(warnings).not.toHaveBeenCalled();
  await adapt({ ...options, output, resume: true });
  expectWarning(/there already/);
  expect(beside(output)).toEqual(['model']);

  const other = { ...options, seed: 1, output, resume: true };
  await expect(adapt(other)).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
  expect(bytesOf(output)).toEqual(expected);
  expect((await runFor(Infinity, adapt, { ...other, overwrite: true })).taken).toBe(0);
  expect(bytesOf(output)).not.toEqual(expected);
});

test('a fault that resuming would meet again leaves no checkpoint', async () => {
  const output = newFolder();
  const run = adapt({ ...options, method: { ...method, learningRate: 1e30 }, output });
  await expect(run).rejects.toMatchObject({ code: 'NOT_FINITE' });
  expect(beside(output)).toEqual([]);
});

test('resume needs an output, whose name may be long', async () => {
  await expect(adapt({ ...options, resume: true })).rejects.toMatchObject(
    failure('OPTION_INVALID', /"output"/),
  );
  const output = newFolder() + 'l'.repeat(250);
  await adapt({ ...options, output });
  expect(existsSync(output)).toBe(true);
});
