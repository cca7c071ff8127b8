// What surrounds a GPU's steps: late losses, graphs, memory that runs out, and fp16's overflows.
import { EngineScope } from '../../dist/engine/index.js';
import { distance, emulated, onEachGpu, TAGGER, PLAIN } from './support.js';
import { BATCHES, train, withTrainer } from './training.js';

const flat = (tensors) => Object.values(tensors).flatMap((values) => [...values]);

onEachGpu((target) => {
  test('a step gives a loss that has been found, and drain gives all', () =>
    withTrainer(target, {}, async ({ scope, trainer, step }) => {
      const given = [];
      for (let index = 0; index < 3 * BATCHES.length; index++) given.push((await step(index)).loss);
      const { losses, captures, replays } = await scope.call('drain', { trainer });
      expect(losses).toHaveLength(given.length);
      given.forEach((loss, index) =>
        expect([...losses.subarray(Math.max(0, index - 5), index + 1)]).toContain(loss),
      );
      expect({ captures, replays }).toEqual({ captures: 2, replays: given.length - 4 });
      expect((await scope.call('drain', { trainer })).losses).toHaveLength(0);
    }));

  test('predictions during the steps disturb neither them nor themselves', async () => {
    const plan = { precision: 'fp32', frozenDepth: 1 };
    const { weights } = await withTrainer(target, plan, async ({ model, corpus, all, step, outcome }) => {
      const predict = () =>
        EngineScope.run({ ...target.job, urgent: true }, async (scope) => {
          const logits = await scope.make('encode', { model, corpus, sequences: all, mostTokens: 200 });
          return scope.call('readLogits', { logits });
        });
      const expected = await predict();
      for (const index of BATCHES.keys()) {
        const stepping = step(index);
        await new Promise((resolve) => setTimeout(resolve, 1));
        expect((await Promise.all([predict(), stepping]))[0]).toEqual(expected);
      }
      return outcome();
    });
    expect(distance(flat(weights), flat((await train(target, plan)).weights))).toBeLessThan(1e-6);
  });
});

describe('when the device runs out of memory', () => {
  const plan = { precision: 'fp32', terms: ['charts', 'teacher'] };
  const short = [0, 2, 4, 6];
  // Holds the queries, keys and values of the smallest bucket.
  const tight = emulated({ largestBuffer: 64 * 3 * TAGGER.hidden_size * 4 }).job;

  test.each([
    ['in a first run', 0],
    ['in a capture', 1],
  ])('%s, the micro-batch shrinks and the result stays', async (_, first) => {
    const run = (target, job) =>
      withTrainer(target, plan, async ({ step, outcome }) => {
        for (const index of short.slice(0, first)) await step(index);
        await EngineScope.run(job, async (by) => {
          for (const index of short.slice(first)) await step(index, { by });
        });
        return outcome();
      });
    const [actual, expected] = [await run(emulated(), tight), await run(PLAIN, PLAIN.job)];
    expect(actual.history.mostTokens).toBeLessThanOrEqual(64);
    expect(distance(actual.history.losses, expected.history.losses)).toBeLessThan(1e-5);
    expect(distance(flat(actual.gradients), flat(expected.gradients))).toBeLessThan(1e-4);
  });

  test('the micro-batch grows again once memory has sufficed for a while', () =>
    withTrainer(emulated(), plan, async ({ scope, trainer, step }) => {
      async function passesOf(steps, by) {
        const before = await scope.call('drain', { trainer });
        for (let turn = 0; turn < steps; turn++) await step(0, { by });
        return (await scope.call('drain', { trainer })).replays - before.replays;
      }
      await EngineScope.run(tight, (by) => passesOf(3, by));
      const [split, , whole] = [await passesOf(4), await passesOf(120), await passesOf(4)];
      expect(whole).toBe(4);
      expect(split).toBeGreaterThan(whole);
    }));

  test('on one sentence, the error is clear and the trainer can go on', () =>
    withTrainer(emulated(), plan, async ({ step, outcome }) => {
      await expect(EngineScope.run(tight, (by) => step(1, { by }))).rejects.toMatchObject({
        code: 'OUT_OF_MEMORY',
        message: expect.stringContaining('cacheMegabytes'),
      });
      await step(1);
      expect((await outcome()).history.losses).toHaveLength(1);
    }));
});

describe('fp16', () => {
  const run = (target, scale, steps) =>
    withTrainer(target, { learningRate: 0 }, async ({ step, outcome }) => {
      for (let turn = 0; turn < steps; turn++) await step(0, { scale });
      return outcome();
    });
  const turing = emulated({ capability: 75 });

  test('keeps gradients that would underflow without a loss scale', async () => {
    const [actual, expected] = [await run(turing, 1e-6, 1), await run(PLAIN, 1e-6, 1)];
    expect(distance(flat(actual.gradients), flat(expected.gradients))).toBeLessThan(0.01);
  });

  test('skips the steps that overflow, until the scale suits', async () => {
    const [actual, expected] = [await run(turing, 300, 12), await run(PLAIN, 300, 12)];
    expect(actual.history.overflows).toBeGreaterThan(0);
    expect(actual.history.overflows).toBeLessThan(12);
    expect(distance(flat(actual.gradients), flat(expected.gradients))).toBeLessThan(0.01);
    expect(actual.weights).toEqual(expected.weights);
  });

  test('gives up when no scale would help', async () => {
    await expect(run(turing, 1e9, 14)).rejects.toMatchObject({ code: 'NOT_FINITE' });
  });
});
