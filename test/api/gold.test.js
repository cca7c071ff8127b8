// What `data`, `dev` and `test` may each do to a run.
import { evaluate } from '../../dist/index.js';
import { jsonLines } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { classified, LEARNING, tagged, textsOf } from '../support/toy.js';
import {
  adapt,
  failure,
  fileOf,
  load,
  savedBytes,
  toyClassifier,
  toyTagger,
  train,
  weightsOf,
  WIPING,
} from './support.js';

const data = tagged(12, 1);
const gold = tagged(30, 2);
const swapped = (documents) =>
  documents.map(({ text, spans }) => ({
    text,
    spans: spans.map((span) => ({ ...span, label: span.label === 'PER' ? 'Day-Of-Week' : 'PER' })),
  }));

let random;
let toy;
beforeAll(async () => {
  random = await load(tinyModel('bert-tagger'));
  toy = (await toyTagger()).model;
});

describe.each(['auto', 'ptst', 'teacher-student', 'prototypes'])('%s', (name) => {
  const method = {
    name,
    epochs: 2,
    learningRate: 1e-3,
    ...(name === 'teacher-student' && { threshold: 0.3 }),
  };
  const tagging = name !== 'prototypes';
  const own = tagging ? data : classified(12);
  const wrong = tagging ? swapped(own) : own.map(({ text, label }) => ({ text, label: -label }));
  const bytesAfter = async (options) =>
    savedBytes(
      (
        await adapt({
          model: tagging ? random : tinyModel('roberta-classifier'),
          data: textsOf(own),
          method,
          ...options,
        })
      ).model,
    );

  test('gives the same bytes whatever the labels of test, and of data', async () => {
    const expected = await bytesAfter({});
    const broken = fileOf(
      'data.jsonl',
      jsonLines(own.map(({ text }) => ({ text, spans: [{ start: 5, end: 999 }], label: [] }))),
    );
    for (const options of [
      { test: own, data: wrong },
      { test: wrong, data: broken },
    ])
      expect(await bytesAfter(options)).toEqual(expected);
  });
});

describe('dev', () => {
  const fit = { ...LEARNING, epochs: 6, schedule: 'constant', warmup: 0, learningRate: 2e-5 };

  test('keeps the weights of the best epoch, and stops after `patience` worse ones', async () => {
    // The source knows the dev set, and every epoch teaches it the opposite.
    const { model, report } = await train({
      model: toy,
      data: swapped(tagged(64)),
      dev: gold,
      ...fit,
      learningRate: 0.01,
      patience: 3,
    });
    expect(report).toMatchObject({
      keptEpoch: 0,
      dev: { f1: 1 },
      warnings: [expect.stringMatching(/source's weights were kept/)],
    });
    expect(report.epochs).toHaveLength(3);
    expect(await weightsOf({ model })).toEqual(await weightsOf({ model: toy }));
  });

  test('chooses an epoch in the middle, whose weights are those of a run that ends there', async () => {
    const call = { model: random, data: tagged(32), ...fit };
    const early = await train({ ...call, epochs: 2 });
    const dev = (await early.model.predict(gold)).map(({ spans }, index) => ({
      text: gold[index].text,
      spans,
    }));
    const chosen = await train({ ...call, dev });
    expect(chosen.report).toMatchObject({ keptEpoch: 2, dev: { f1: 1 } });
    expect(chosen.report.epochs.map(({ devF1 }) => devF1 === 1)).toEqual([false, true, false, false]);
    expect(await weightsOf(chosen)).toEqual(await weightsOf(early));

    const watched = await train({ ...call, dev, earlyStopping: false });
    expect(watched.report.keptEpoch).toBe(6);
    expect(await weightsOf(watched)).toEqual(await weightsOf(await train(call)));
  });

  test.each([
    ['no gold', ['Ann'], 'NO_GOLD'],
    ['nothing', [], 'NO_GOLD'],
    ['a classifier’s gold', classified(2), 'WRONG_TASK'],
  ])('or test with %s fails before training', async (_, wrong, code) => {
    for (const key of ['dev', 'test']) {
      const stages = [];
      const run = adapt({
        model: toy,
        data,
        method: 'ptst',
        [key]: wrong,
        onProgress: ({ stage }) => stages.push(stage),
      });
      await expect(run).rejects.toMatchObject(failure(code, /./));
      expect(stages).not.toContain('train');
    }
  });
});

test('with no dev set, teacher-student stops when its predictions drift, and ptst reports a collapse', async () => {
  const model = toy;
  const method = { name: 'teacher-student', ...WIPING };
  const { report } = await adapt({ model, data, method });
  expect(report).toMatchObject({
    keptEpoch: 0,
    collapsed: false,
    entities: { ratio: 1 },
    warnings: [expect.stringMatching(/stayed close/)],
  });
  const collapsed = await adapt({
    model,
    data,
    method: { name: 'ptst', temperature: 1, guard: false, ...WIPING },
  });
  expect(collapsed.report).toMatchObject({ collapsed: true, warnings: [expect.stringMatching(/collapsed/)] });
  const count = async (each) => (await each.predict(data)).flatMap(({ spans }) => spans).length;
  expect(collapsed.report.entities).toMatchObject({
    source: await count(model),
    adapted: await count(collapsed.model),
  });
});

describe('test', () => {
  test('gives the scores that evaluate does, and an interval around their difference', async () => {
    const { model, report } = await train({ model: random, data: tagged(128), test: gold, ...LEARNING });
    const [source, adapted] = [
      await evaluate({ model: random, data: gold }),
      await evaluate({ model, data: gold }),
    ];
    expect(report.test).toMatchObject({
      source,
      adapted,
      difference: adapted.f1 - source.f1,
      resampled: 'documents',
    });
    const [low, high] = report.test.interval;
    expect(low).toBeLessThan(report.test.difference);
    expect(high).toBeGreaterThan(report.test.difference);
    expect(report.test.summary).toMatch(
      /^F1 [\d.]+ → [\d.]+ \(\+[\d.]+, 95% interval .*\): better than the source\.$/,
    );
  });

  test('has the binomial’s interval where documents are coins', async () => {
    // The source is right on every document, and a rule spoils a quarter: the F1 falls by Binomial(n, 1/4) / n.
    const coins = Array.from({ length: 400 }, (_, index) => (index % 4 === 0 ? 'Friday' : 'Monday')).map(
      (day) => ({
        text: `the rain on ${day}.`,
        spans: [{ start: 12, end: 18, label: 'Day-Of-Week' }],
      }),
    );
    const { report } = await adapt({
      model: toy,
      data,
      test: coins,
      method: { name: 'ptst', learningRate: 0, temperature: 1 },
      rules: [{ phrase: 'Friday', label: 'PER' }],
    });
    const margin = 1.96 * Math.sqrt((0.25 * 0.75) / 400);
    expect(report.test.difference).toBe(-0.25);
    expect(report.test.interval).toEqual([
      expect.closeTo(-0.25 - margin, 2),
      expect.closeTo(-0.25 + margin, 2),
    ]);
    expect(report.test.summary).toMatch(/worse than the source/);
  });

  test('of few documents resamples sentences, and finds no difference where there is none', async () => {
    const text = textsOf(gold).join(' ');
    const { report } = await adapt({
      model: toy,
      data,
      test: [{ text, spans: gold[0].spans }],
      method: { name: 'ptst', learningRate: 0, temperature: 1 },
    });
    expect(report.test).toMatchObject({ difference: 0, interval: [0, 0], resampled: 'sentences' });
    expect(report.test.summary).toMatch(/no clear difference/);
  });

  test('gives the share of gold paths in the charts', async () => {
    const { report } = await adapt({
      model: toy,
      data,
      test: [...gold, ...swapped(gold.slice(0, 10))],
      method: { name: 'ptst', epochs: 1, temperature: 0.5 },
    });
    expect(report.charts).toMatchObject({ goldShare: 0.75, singlePathShare: 1 });
  });

  test('of prototypes scores the source on whole inputs, and the adapted model on the target’s sentence', async () => {
    const { model: source } = await toyClassifier();
    const padded = classified(24, 3).map(({ text, label }) => ({
      label,
      text: `no no no the the.  ${text}. no the no`,
    }));
    const { model, report } = await adapt({
      model: source,
      data: padded,
      test: padded,
      method: 'prototypes',
    });
    expect(report.test).toMatchObject({
      source: await evaluate({ model: source, data: padded }),
      adapted: await evaluate({ model, data: padded }),
    });
    const [long, short] = await model.predict([
      'the rain. no \t <e> Ann </e> is. the',
      'no <e> Ann </e> is.',
    ]);
    expect(long.scores).toEqual(short.scores);
  });
});

test('denoise leaves out the first lines of data and dev, but not of test', async () => {
  const header = 'Ann 1998\r\nFriday\n';
  const withHeader = ({ text, spans }) => ({
    text: header + text,
    spans: [
      { start: 0, end: 3, label: 'PER' },
      ...spans.map((span) => ({ ...span, start: span.start + header.length, end: span.end + header.length })),
    ],
  });
  const method = { name: 'ptst', epochs: 1, earlyStopping: false };
  const noisy = await adapt({
    model: toy,
    data: [...data.map(withHeader), 'one line'],
    dev: gold.map(withHeader),
    test: gold.map(withHeader),
    method: { ...method, denoise: 2 },
  });
  const clean = await adapt({ model: toy, data: [...data, 'one line'], dev: gold, test: gold, method });
  expect(await weightsOf(noisy)).toEqual(await weightsOf(clean));
  expect(noisy.report.dev).toEqual(clean.report.dev);
  expect(noisy.report.test.adapted.byLabel.PER.gold).toBe(
    clean.report.test.adapted.byLabel.PER.gold + gold.length,
  );
  expect(noisy.report.warnings).toContainEqual(
    expect.stringMatching(/2 line\(s\) of 12 document.*not comparable/),
  );
});
