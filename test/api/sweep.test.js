import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tinyModel } from '../support/models.js';
import { classified, tagged } from '../support/toy.js';
import { adapt, bytesOf, failure, folderOf, load, newFolder, savedBytes, sweep, untimed } from './support.js';

const data = tagged(8);
const method = { name: 'ptst', epochs: 1, batchSize: 4, earlyStopping: false };
const grid = { learningRate: [0.02, 1e-5, 5e-5] };
const settingsOf = ({ trials }) => trials.map(({ settings }) => settings);

let call;
/** For each learning rate: gold on which its run, and no other, is perfect. */
const favouring = {};
beforeAll(async () => {
  call = { model: await load(tinyModel('bert-tagger')), data, method };
  for (const learningRate of grid.learningRate) {
    const { model } = await adapt({ ...call, method: { ...method, learningRate } });
    favouring[learningRate] = (await model.predict(data)).map(({ spans }, index) => ({
      text: data[index].text,
      spans,
    }));
  }
});

test.each([
  ['bert-tagger', { ...method, learningRate: 1e-4 }, { frozenLayers: [2, 0], temperature: [1, 3] }],
  [
    'bert-tagger',
    { ...method, name: 'teacher-student', threshold: 0.3 },
    { denoise: [0, 1], cacheFrozen: [true, false] },
  ],
  [
    'roberta-classifier',
    { name: 'prototypes', learningRate: 0.01 },
    { maxTokens: [64, 12], filter: [true, false] },
  ],
])('every run of a grid on %s equals a separate adapt() (%#)', async (name, own, varied) => {
  const documents = name.endsWith('tagger') ? data : classified(8);
  const shared = {
    model: await load(tinyModel(name)),
    data: [...documents, `the\nno <e> Ann </e>`],
    dev: documents,
    test: documents,
  };
  const { trials } = await sweep({ ...shared, method: own, grid: varied, seeds: [4, 9] });
  expect(trials).toHaveLength(4);
  for (const { settings, reports, devF1 } of trials) {
    const { warnings, ...alone } = untimed(
      (await adapt({ ...shared, method: { ...own, ...settings }, seed: 9 })).report,
    );
    expect(reports[1]).toMatchObject(alone);
    expect(warnings).toEqual(expect.arrayContaining(reports[1].warnings));
    expect(devF1).toBe((reports[0].dev.f1 + reports[1].dev.f1) / 2);
  }
});

test('it picks by dev, never by test, and saves the model that adapt() would give', async () => {
  const output = newFolder();
  const { best, trials, model } = await sweep({
    ...call,
    grid,
    dev: favouring[1e-5],
    test: favouring[0.02],
    output,
  });
  expect(best).toMatchObject({ settings: { learningRate: 1e-5 }, devF1: 1 });
  expect(trials.map(({ testF1 }) => testF1 === 1)).toEqual([true, false, false]);
  const expected = await savedBytes(
    (await adapt({ ...call, dev: favouring[1e-5], method: { ...method, learningRate: 1e-5 } })).model,
  );
  expect([await savedBytes(model), bytesOf(join(output, 'best'))]).toEqual([expected, expected]);
});

test('with no dev set it chooses nothing', async () => {
  const result = await sweep({ ...call, grid, test: data });
  expect(Object.keys(result).sort()).toEqual(['reused', 'trials', 'warnings']);
  expect(result.warnings).toEqual([expect.stringMatching(/no dev set/)]);
});

test('a random search is seeded, stays in its ranges, and keeps its first trials when it grows', async () => {
  const space = {
    learningRate: { min: 1e-6, max: 1e-2, log: true },
    batchSize: { min: 4, max: 8, integer: true },
    dropout: [true, false],
  };
  const drawn = async (trials, seed) => settingsOf(await sweep({ ...call, random: { trials, seed, space } }));
  const points = await drawn(8, 1);
  expect(await drawn(2, 1)).toEqual(points.slice(0, 2));
  expect(await drawn(2, 2)).not.toEqual(points.slice(0, 2));
  const rates = points.map(({ learningRate }) => learningRate);
  expect(rates.every((rate) => rate >= 1e-6 && rate <= 1e-2) && rates.some((rate) => rate < 1e-4)).toBe(true);
  expect(points.filter(({ batchSize }) => ![4, 5, 6, 7, 8].includes(batchSize))).toEqual([]);
});

test('a setting that fails to train is reported, and the others go on', async () => {
  const result = await sweep({ ...call, grid: { learningRate: [1e38, 0.001] }, dev: data });
  expect(settingsOf(result)).toEqual([{ learningRate: 0.001 }]);
  expect(result.warnings).toEqual([expect.stringMatching(/"learningRate":1e\+38.*NaN/)]);
  await expect(sweep({ ...call, grid: { learningRate: [1e38] } })).rejects.toMatchObject({
    code: 'NOT_FINITE',
  });
});

describe('with an output folder', () => {
  test('a stopped sweep goes on, to the result of one that was not stopped', async () => {
    const output = newFolder();
    const whole = { ...call, grid, dev: favouring[0.02] };
    const controller = new AbortController();
    let started = 0;
    const onProgress = ({ stage, done }) =>
      stage === 'train' && done === 0 && ++started === 3 && controller.abort();
    await expect(sweep({ ...whole, output, onProgress, signal: controller.signal })).rejects.toMatchObject({
      code: 'ABORTED',
    });

    const [resumed, expected] = [await sweep({ ...whole, output }), await sweep(whole)];
    expect([resumed.reused, untimed(resumed.trials)]).toEqual([2, untimed(expected.trials)]);
    expect(bytesOf(join(output, 'best'))).toEqual(await savedBytes(expected.model));

    const [first, second] = readdirSync(join(output, 'runs'));
    writeFileSync(join(output, 'runs', first), '{ "cut');
    writeFileSync(join(output, 'runs', second), '{}');
    const mended = await sweep({ ...whole, output });
    expect([mended.reused, untimed(mended.trials)]).toEqual([1, untimed(expected.trials)]);
  });

  test('a stopped sweep keeps the settings that it began with, and a finished one only its defaults', async () => {
    const output = newFolder();
    const controller = new AbortController();
    let started = 0;
    const onProgress = ({ stage, done }) =>
      stage === 'train' && done === 0 && ++started === 2 && controller.abort();
    const whole = { ...call, grid, output };
    const first = {
      ...whole,
      method: { ...method, weightDecay: 0.5 },
      onProgress,
      signal: controller.signal,
    };
    await expect(sweep(first)).rejects.toMatchObject({ code: 'ABORTED' });
    const summary = ({ reused, trials }) => [
      reused,
      ...new Set(trials.map(({ reports }) => reports[0].settings.weightDecay)),
    ];
    expect([summary(await sweep(whole)), summary(await sweep(whole))]).toEqual([
      [1, 0.5],
      [0, 0],
    ]);
  });

  test('other data, gold or weights are refused, and overwrite starts again', async () => {
    const output = newFolder();
    const first = { ...call, grid: { epochs: [1] }, dev: data, output };
    const { model } = await sweep(first);
    const before = bytesOf(output);
    for (const [key, value] of Object.entries({ data: data.slice(1), dev: data.slice(1), test: data, model }))
      await expect(sweep({ ...first, [key]: value })).rejects.toMatchObject(
        failure('OUTPUT_EXISTS', `another ${key}\\.`),
      );
    expect(bytesOf(output)).toEqual(before);

    expect(await sweep({ ...first, dev: undefined, overwrite: true })).toMatchObject({ reused: 0 });
    expect(existsSync(join(output, 'best'))).toBe(false);
    expect(readdirSync(join(output, 'runs'))).toHaveLength(1);
  });

  test('a folder of the user’s is refused, even with overwrite', () =>
    expect(
      sweep({ ...call, grid, output: folderOf({ 'notes.txt': '' }), overwrite: true }),
    ).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' }));
});

test.each([
  [{}, /what to vary/],
  [{ grid: { epochs: [] } }, /grid\.epochs/],
  [{ grid: { epoch: [1] } }, /"epoch"/],
  [{ grid: { epochs: [1, 0] } }, /"epochs"/],
  [{ grid: { frozenLayers: [1, 9] } }, /3 layers/],
  [{ grid, seeds: [] }, /"seeds"/],
  [{ random: { trials: 2, space: { learningRate: { min: 0, max: 1, log: true } } } }, /learningRate/],
])('%j is refused before any run', async (options, message) => {
  const stages = [];
  await expect(
    sweep({ ...call, ...options, onProgress: ({ stage }) => stages.push(stage) }),
  ).rejects.toMatchObject(failure('OPTION_INVALID', message));
  expect(stages).toEqual([]);
});
