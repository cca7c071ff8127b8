// Sharing, disposing, stopping and following.
import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { evaluate } from '../../dist/index.js';
import { tinyModel } from '../support/models.js';
import { classified, tagged } from '../support/toy.js';
import { adapt, bytesOf, load, newFolder, savedBytes, train, untimed } from './support.js';

const data = tagged(12);
const method = { name: 'ptst', epochs: 2, batchSize: 4, learningRate: 5e-5 };
const open = () => load(tinyModel('bert-tagger'));
let source;
beforeAll(async () => (source = await open()));

test('a loaded source is left unchanged by every method', async () => {
  const classifier = await load(tinyModel('roberta-classifier'));
  const state = async () => [
    await savedBytes(source),
    await source.predict(data),
    await savedBytes(classifier),
    await classifier.predict('no rain'),
  ];
  const before = await state();
  const fit = { epochs: 1, learningRate: 0.1, earlyStopping: false };
  const { model } = await adapt({
    model: source,
    data,
    method: { ...fit, name: 'ptst', freezeEmbeddings: false },
  });
  await adapt({
    model: source,
    data,
    method: { ...fit, name: 'teacher-student', threshold: 0 },
    rules: [{ phrase: 'the', label: 'PER' }],
  });
  await adapt({
    model: classifier,
    data: classified(8),
    method: { ...fit, name: 'prototypes', maxTokens: 8 },
  });
  await train({ model: source, data, ...fit });
  expect(await state()).toEqual(before);
  expect(await model.predict(data)).not.toEqual(before[1]);
});

test('one seed gives the same bytes, alone or beside other runs, and another seed does not', async () => {
  const run = async (seed) => {
    const output = newFolder();
    const { report } = await adapt({ model: source, data, method, seed, output });
    return { bytes: bytesOf(output), report: untimed(report) };
  };
  const first = await run(3);
  const [again, other] = await Promise.all([run(3), run(4)]);
  expect(again).toEqual(first);
  expect(other.bytes['model.safetensors']).not.toBe(first.bytes['model.safetensors']);
});

describe('dispose', () => {
  test('refuses later calls, and may be called twice', async () => {
    const model = await open();
    await model.dispose();
    await model.dispose();
    const calls = [
      model.predict('Ann'),
      model.save(newFolder()),
      evaluate({ model, data }),
      adapt({ model, data, method }),
    ];
    for (const { reason } of await Promise.allSettled(calls))
      expect(reason).toMatchObject({ code: 'MODEL_DISPOSED' });
  });

  test('lets the calls under way end', async () => {
    const model = await open();
    const calls = [model.predict(data), model.save(newFolder())];
    await model.dispose();
    const [predictions] = await Promise.all(calls);
    expect(predictions).toEqual(await source.predict(data));
  });

  test('of a source leaves its adapted model whole, even in the middle of the run', async () => {
    const model = await open();
    const { model: adapted } = await adapt({ model, data, method, onProgress: () => void model.dispose() });
    expect(await adapted.predict(data)).toEqual(
      await (await adapt({ model: source, data, method })).model.predict(data),
    );
  });
});

describe('a signal', () => {
  test.each(['read', 'encode', 'chart', 'train', 'check'])(
    'in the stage %s stops the run, and leaves only what it has trained',
    async (last) => {
      const controller = new AbortController();
      const output = newFolder();
      const onProgress = ({ stage }) => stage === last && controller.abort('enough');
      const run = adapt({ model: source, data, method, output, signal: controller.signal, onProgress });
      await expect(run).rejects.toMatchObject({ code: 'ABORTED', cause: 'enough' });
      expect(readdirSync(dirname(output))).toEqual(
        ['train', 'check'].includes(last) ? ['.model.checkpoint'] : [],
      );
      expect(await source.predict(data)).toHaveLength(data.length);
    },
  );

  test('that has fired stops every call', async () => {
    const signal = AbortSignal.abort();
    const calls = [
      load(tinyModel('bert-tagger'), { signal }),
      source.predict('Ann', { signal }),
      source.save(newFolder(), { signal }),
      evaluate({ model: source, data, signal }),
      train({ model: source, data, signal }),
    ];
    for (const { reason } of await Promise.allSettled(calls))
      expect(reason).toMatchObject({ code: 'ABORTED' });
  });

  test('stops a run that waits for a quiet stream', async () => {
    const controller = new AbortController();
    async function* quiet() {
      yield 'Ann';
      setImmediate(() => controller.abort());
      await new Promise(() => undefined);
    }
    await expect(
      adapt({ model: source, data: quiet(), method, signal: controller.signal }),
    ).rejects.toMatchObject({ code: 'ABORTED' });
  });
});

describe('progress', () => {
  test('goes through the stages in order, and each ends at its total', async () => {
    const events = [];
    const { report } = await adapt({
      model: source,
      data,
      method: { ...method, guard: false },
      onProgress: (event) => events.push(event),
    });
    const ends = events.filter(({ stage }, index) => stage !== events[index + 1]?.stage);
    const { tokens } = report.corpus;
    expect(ends.map(({ stage, done, total }) => [stage, done, total])).toEqual([
      ['read', tokens, undefined],
      ['encode', tokens, tokens],
      ['chart', tokens, tokens],
      ['train', 2 * tokens, 2 * tokens],
      ['check', tokens, tokens],
    ]);
    const steps = events.filter(({ loss }) => loss !== undefined);
    expect(steps.map(({ epoch }) => epoch)).toEqual([1, 1, 1, 2, 2, 2]);
    expect(steps.at(-1).secondsLeft).toBe(0);
  });

  test('of predict counts characters, across blocks', async () => {
    const texts = ['Ann met June. '.repeat(2000), '', 'no rain'];
    const done = [];
    await source.predict(texts, { onProgress: (event) => done.push(event.done / event.total) });
    expect(done.length).toBeGreaterThan(3);
    expect([done, done.at(-1)]).toEqual([done.toSorted((a, b) => a - b), 1]);
  });

  test('that throws ends the run with that error', async () => {
    const error = new Error('mine');
    const onProgress = ({ stage }) => {
      if (stage === 'train') throw error;
    };
    await expect(adapt({ model: source, data, method, onProgress })).rejects.toBe(error);
  });
});

test('predictStream reads little ahead, and closes its input when the caller leaves', async () => {
  let read = 0;
  let close;
  const closed = new Promise((resolve) => (close = resolve));
  function* endless() {
    try {
      for (;;) yield `Ann met June ${read++}.`;
    } finally {
      close();
    }
  }
  for await (const { id } of source.predictStream(endless())) if (id === '10') break;
  await closed;
  expect(read).toBeLessThan(2000);
});
