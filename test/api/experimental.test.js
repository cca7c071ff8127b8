import {
  defineMethod,
  fit,
  labelTerm,
  meanTeacherTerm,
  softLabelTerm,
  sourcePredictions,
} from 'acclimate/experimental';
import { oneTypeEach } from '../../examples/custom-method.js';
import { tinyModel } from '../support/models.js';
import { classified, tagged, textsOf } from '../support/toy.js';
import { adapt, failure, FORCEFUL, load, newFolder, sweep, toyTagger, weightsOf } from './support.js';

const data = textsOf(tagged(48, 1));
const TASKS = ['tagging', 'classification'];
const teaching = (labelsOf) =>
  defineMethod({
    name: 'teaching',
    tasks: TASKS,
    async fit(run, settings) {
      const term = await labelTerm(run, labelsOf);
      return fit(run, settings, { terms: () => [term] });
    },
  });

let toy;
beforeAll(async () => (toy = (await toyTagger()).model));

test('the example gives a name one type, and its model loads without it', async () => {
  // This source takes June for a day after "since", and else for a person.
  const gold = tagged(256, 0, { entities: { PER: ['June'] } }).map(({ text, spans }) => ({
    text,
    spans: spans.map((span) => ({ ...span, label: text.endsWith('since ', span.start) ? 'Day' : 'PER' })),
  }));
  const { model } = await toyTagger({ data: gold });
  const output = newFolder();
  const { report } = await adapt({
    model,
    data: gold.slice(0, 96),
    method: { name: oneTypeEach, ...FORCEFUL },
    output,
  });
  expect(report).toMatchObject({
    method: 'one-type-each',
    settings: { majority: 0.7 },
    decisions: ['1 of 1 names have a usual type.'],
  });
  expect(report.entities.byLabel.Day.source).toBeGreaterThan(0);
  expect(report.entities.byLabel).toMatchObject({ Day: { adapted: 0 }, PER: { adapted: 192 } });
  expect((await (await load(output)).predict('the rain since June.')).spans).toMatchObject([
    { label: 'PER' },
  ]);
});

test.each([
  ['bert-tagger', data],
  ['bert-classifier', classified(12)],
])('teacher-student can be written with it, to the same bytes on %s', async (name, own) => {
  const rewritten = defineMethod({
    name: 'rewritten',
    tasks: TASKS,
    async fit(run, settings) {
      const mean = await meanTeacherTerm(run, 0.99);
      let taught;
      return fit(run, settings, {
        async terms(step) {
          if (step.starts(1)) taught = await softLabelTerm(run, await step.outputs(), { sharpen: true });
          return [taught, mean];
        },
      });
    },
  });
  const call = { model: tinyModel(name), data: own };
  const builtIn = await adapt({
    ...call,
    method: { name: 'teacher-student', epochs: 2, threshold: 0, rampUp: 0, earlyStopping: false },
  });
  const {
    labels,
    sharpen,
    threshold,
    teacherPeriod,
    meanTeacher,
    smoothing,
    meanTeacherWeight,
    rampUp,
    ...common
  } = builtIn.report.settings;
  expect(await weightsOf(await adapt({ ...call, method: { name: rewritten, ...common } }))).toEqual(
    await weightsOf(builtIn),
  );
});

describe('a method that turns bad in its third epoch', () => {
  const turning = defineMethod({
    name: 'turning',
    tasks: ['tagging'],
    defaults: { ...FORCEFUL, schedule: 'constant', warmup: 0, learningRate: 0.002, batchSize: 2 },
    async fit(run, settings) {
      const good = await softLabelTerm(run, await run.sourceOutputs(), { hard: true });
      const bad = await labelTerm(run, () => ({ spans: [] }));
      return fit(run, settings, { terms: ({ index }) => [index < data.length ? good : bad] });
    },
  });
  const method = { name: 'auto', using: turning };

  test('is taken back to its second by auto’s guard', async () => {
    const guarded = await adapt({ model: toy, data, method });
    expect(guarded.report).toMatchObject({
      keptEpoch: 2,
      epochs: { length: 3 },
      settings: { using: 'turning' },
    });
    expect(await weightsOf(guarded)).toEqual(
      await weightsOf(await adapt({ model: toy, data, method: { name: turning, epochs: 2 } })),
    );
  });

  test('goes on if a dev set says that it is right', async () => {
    const dev = tagged(8, 2).map(({ text }, index) => ({
      text,
      spans: index ? [] : [{ start: 0, end: 2, label: 'PER' }],
    }));
    expect((await adapt({ model: toy, data, dev, method })).report.keptEpoch).toBe(FORCEFUL.epochs);
  });
});

test('a method never sees the gold of data, and its own settings can be swept', async () => {
  const seen = [];
  const peeking = defineMethod({
    name: 'peeking',
    tasks: ['tagging'],
    defaults: { depth: 1, epochs: 1 },
    async fit(run, settings) {
      const rows = await sourcePredictions(run);
      seen.push([settings.depth, rows.length, rows.filter(({ document }) => document.spans).length]);
      const term = await labelTerm(run, () => undefined);
      return fit(run, settings, { terms: () => [term] });
    },
  });
  const { trials } = await sweep({ model: toy, data: tagged(4), method: peeking, grid: { depth: [2, 3] } });
  expect(seen).toEqual([
    [2, 4, 0],
    [3, 4, 0],
  ]);
  expect(trials[0].reports[0].epochs[0].loss).toBeCloseTo(0, 5);
});

test.each([
  ['an unknown setting', { name: oneTypeEach, majorty: 1 }, 'OPTION_INVALID', /"majorty".*majority/],
  ['a preset', { name: oneTypeEach, preset: 'paper' }, 'OPTION_INVALID', /no paper/],
  [
    'an unknown label',
    teaching(() => ({ spans: [{ start: 0, end: 2, label: 'X' }] })),
    'INPUT_INVALID',
    /PER/,
  ],
  [
    'no result',
    defineMethod({ name: 'idle', tasks: TASKS, fit() {} }),
    'OPTION_INVALID',
    /idle.*result of fit/,
  ],
])('a method with %s is an error', (_, method, code, message) =>
  expect(adapt({ model: toy, data, method })).rejects.toMatchObject(failure(code, message)),
);

test('a definition is checked, and a method’s own error reaches the caller', async () => {
  expect(() => defineMethod({ name: 'x', tasks: [], fit() {} })).toThrow(/"tasks"/);
  const error = new Error('mine');
  const method = teaching(() => {
    throw error;
  });
  await expect(adapt({ model: toy, data, method })).rejects.toBe(error);
});
