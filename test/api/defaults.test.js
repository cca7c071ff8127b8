// Under default settings, a run gives a sound model and a fair score, or says that it has not.
import { pathToFileURL } from 'node:url';
import { jest } from '@jest/globals';
import { defineMethod, fit, labelTerm, sourcePredictions } from '../../dist/experimental.js';
import { verdictOf } from '../../dist/report/verdict.js';
import { withoutTrained } from '../../dist/workspace/held-out.js';
import { tinyModel } from '../support/models.js';
import { classified, LEARNING, sentence, tagged, textsOf } from '../support/toy.js';
import {
  adapt,
  f1Of,
  failure,
  fileOf,
  FORCEFUL,
  load,
  toyTagger,
  train,
  weightsOf,
  WIPING,
} from './support.js';

const gold = tagged(24, 3);
const data = textsOf(gold);
let toy;
beforeAll(async () => (toy = (await toyTagger()).model), 300_000);

describe('the guard', () => {
  /** Holds to the source for two epochs, and then teaches that there is no entity. */
  const turning = defineMethod({
    name: 'turning',
    tasks: ['tagging'],
    defaults: { ...FORCEFUL, epochs: 4, batchSize: 2, learningRate: 0.01, schedule: 'constant', warmup: 0 },
    async fit(run, settings) {
      const found = new Map((await sourcePredictions(run)).map((row) => [row.document, row.prediction]));
      const [same, none] = [
        await labelTerm(run, (each) => found.get(each)),
        await labelTerm(run, () => ({ spans: [] })),
      ];
      return fit(run, settings, { terms: ({ index }) => [index < 24 ? { ...same, weight: 0.01 } : none] });
    },
  });

  test('goes back to the last healthy epoch, and says so', async () => {
    const result = await adapt({ model: toy, data, method: turning });
    expect(result.report).toMatchObject({
      keptEpoch: 2,
      collapsed: false,
      warnings: [expect.stringMatching(/In epoch 3, .* went back to epoch 2/)],
    });
    const short = await adapt({ model: toy, data, method: { name: turning, epochs: 2, guard: false } });
    expect(await weightsOf(result)).toEqual(await weightsOf(short));
  });

  test.each([
    [{}, false],
    [{ earlyStopping: false }, false],
    [{ guard: false }, true],
    [{ preset: 'paper' }, true],
  ])('with %j, PTST collapses: %s', async (settings, collapsed) => {
    const { report } = await adapt({ model: toy, data, method: { name: 'ptst', ...WIPING, ...settings } });
    expect([report.collapsed, report.keptEpoch]).toEqual([collapsed, collapsed ? 5 : 0]);
  });

  test('gives way to a dev set', async () => {
    const dev = tagged(6, 9).map(({ text }) => ({ text, spans: [] }));
    const { report } = await adapt({ model: toy, data, method: turning, dev });
    expect(report.entities.adapted).toBe(0);
  });
});

describe('train', () => {
  const { epochs, ...rest } = LEARNING;
  const few = { model: tinyModel('roberta-encoder'), data: tagged(8), ...rest };
  async function run(options) {
    let steps = 0;
    const result = await train({
      ...options,
      onProgress: ({ loss }) => (steps += Number(loss !== undefined)),
    });
    return { ...result, steps };
  }

  test('takes enough steps on little gold, unless it is told how many epochs', async () => {
    const scaled = await run(few);
    expect(scaled.steps).toBe(scaled.report.settings.fewestSteps);
    expect([scaled.report.goldFit, await f1Of(scaled.model, few.data), scaled.report.warnings]).toEqual([
      1,
      1,
      [],
    ]);
    for (const given of [{ epochs: 2 }, { labelledEpochs: 2 }])
      expect((await run({ ...few, ...given })).steps).toBe(2);
  });

  test.each([[tagged(8)], [classified(8)]])(
    '%#: never passes off a model that has not fitted its gold',
    async (own) => {
      const idle = { ...few, data: own, learningRate: 0 };
      await expect(train({ ...idle, fewestSteps: 5 })).rejects.toMatchObject(
        failure('NOT_FITTED', /own gold/),
      );
      const { report } = await train({ ...idle, epochs: 1 });
      expect(report.warnings).toEqual([expect.stringMatching(/not fitted its own gold/)]);
      expect(verdictOf(report)).toMatchObject({ finding: 'unfitted', tone: 'bad' });
    },
  );

  test('learns from marks alone without marking everything', async () => {
    const marks = tagged(32).map((row) => ({ ...row, complete: false }));
    expect(await f1Of((await run({ ...few, data: marks })).model, gold)).toBeGreaterThan(0.9);
  });

  test('tries again for longer before it gives up', async () => {
    const { report, steps } = await run({ ...few, fewestSteps: 10 });
    expect([steps, report.goldFit >= 0.5]).toEqual([50, true]);
  });

  test('refuses more types than a tagger can have', async () => {
    const name = (index) => (index * 2654435761).toString(36).repeat(2);
    const many = Array.from({ length: 2100 }, (_, index) => sentence([['Ann', name(index + 1)]]));
    for (const model of [toy, few.model])
      await expect(train({ model, data: many, addLabels: true })).rejects.toMatchObject({
        code: 'LIMIT_EXCEEDED',
      });
  });
});

describe('text whose gold was trained on', () => {
  const [first, second] = [sentence([['Ann', 'PER'], 'met']), sentence(['on', ['Monday', 'Day-Of-Week']])];
  const both = sentence([['Ann', 'PER'], 'met.', 'On', ['Monday', 'Day-Of-Week']]);

  test('is not scored', async () => {
    const quick = { model: toy, data, method: { name: 'ptst', epochs: 1, labelledEpochs: 1 } };
    const { report } = await adapt({ ...quick, labelled: [first], test: [first, second, both] });
    expect(report.test.adapted).toMatchObject({ documents: 2, byLabel: { 'Day-Of-Week': { gold: 2 } } });
    expect(report.test.source.byLabel.PER?.gold ?? 0).toBe(0);
    expect(report.warnings).toContainEqual(expect.stringMatching(/of test.*1 document and 1 sentence/));
    const same = await train({ model: toy, data: [both], test: [first], epochs: 1 });
    expect([same.report.test, same.report.warnings]).toEqual([
      undefined,
      [expect.stringMatching(/All of test/)],
    ]);
  });

  test('is told by its target too, however that is given', () => {
    const held = [
      { text: 'no <e> rain </e> or snow', label: '1' },
      { text: 'no rain or <e> snow </e>', label: '1' },
    ];
    const trained = [{ text: 'no rain or snow', target: { start: 3, end: 7 }, label: '1' }];
    expect(withoutTrained(held, trained).documents).toEqual([held[1]]);
  });
});

describe('predict', () => {
  test('takes files only as URL objects, which JSON cannot hold', async () => {
    const file = fileOf('secret.jsonl', '{"text":"Ann met June."}\n{"text":"On Monday."}\n');
    const url = pathToFileURL(file);
    for (const given of [url, [url]])
      expect((await toy.predict(given)).map(({ id }) => id)).toEqual(['secret.jsonl#1', 'secret.jsonl#2']);
    await expect(toy.predict({ paths: [file] })).rejects.toMatchObject(
      failure('OPTION_INVALID', /pathToFileURL/),
    );
    await expect(toy.predictStream({ paths: [file] }).next()).rejects.toMatchObject({
      code: 'OPTION_INVALID',
    });
    const forged = { href: url.href, protocol: 'file:', pathname: url.pathname, hostname: '' };
    for (const given of [
      forged,
      [forged],
      [{ paths: [file] }],
      { text: { paths: [file] } },
      [url, 'text'],
      new URL('data:,a'),
    ])
      await expect(toy.predict(given)).rejects.toMatchObject({ code: expect.stringMatching(/_INVALID$/) });
    expect(await toy.predict(JSON.parse(JSON.stringify([url])))).toMatchObject([{ id: '0' }]);
  });

  test('lets any number of calls share a signal, which stops them all', async () => {
    const model = await load(tinyModel('bert-tagger'));
    const controller = new AbortController();
    const listening = jest.spyOn(controller.signal, 'addEventListener');
    const start = () =>
      Array.from({ length: 200 }, () => model.predict('Ann', { signal: controller.signal }));
    await Promise.all(start());
    const later = Promise.allSettled(start());
    controller.abort();
    expect(new Set((await later).map(({ reason }) => reason?.code))).toEqual(new Set(['ABORTED']));
    expect(listening).toHaveBeenCalledTimes(1);
  });
});
