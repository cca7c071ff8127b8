import { CLASSIFIER, CPU, distance, emulated, onEachGpu, TAGGER, TWIN } from './support.js';
import { BATCHES, train, withTrainer } from './training.js';

const PLANS = [
  ['charts, with every stage learning', {}],
  ['charts, over cached layers', { frozenDepth: 2, cacheBytes: 1e6 }],
  ['charts, in micro-batches, clipped', { frozenDepth: 1, trainer: { mostTokens: 40, clipNorm: 0.5 } }],
  ['soft labels and a mean teacher', { terms: ['labels', 'teacher'], frozenDepth: 1 }],
  [
    'every term, over a cache that fills',
    { terms: ['teacher', 'charts', 'labels'], frozenDepth: 2, cacheBytes: 8e3 },
  ],
  ['a classifier', { architecture: CLASSIFIER, terms: ['labels', 'teacher'] }],
  [
    "a classifier's head",
    { architecture: CLASSIFIER, terms: ['labels', 'teacher'], frozenDepth: 3, cacheBytes: 1e6 },
  ],
  [
    'heads of an odd size, with ReLU',
    { architecture: { ...TAGGER, hidden: 20, heads: 4, activation: 'relu' } },
  ],
];

function expectClose(actual, expected, tolerance) {
  const far = [['losses', distance(actual.history.losses, expected.history.losses)]];
  for (const kind of ['gradients', 'weights']) {
    for (const [name, values] of Object.entries(expected[kind])) {
      far.push([`${kind} ${name}`, distance(actual[kind][name], values)]);
    }
  }
  expect(far.filter(([, gap]) => !(gap < tolerance))).toEqual([]);
}

onEachGpu(
  (target) => {
    test.each(PLANS)('fp32 steps match the twin: %s', async (_, plan) => {
      const actual = await train(target, { ...plan, precision: 'fp32' });
      expectClose(actual, await train(TWIN, plan), 1e-4);
      expect(actual.history.losses).toHaveLength(BATCHES.length);
      expect(actual.history.replays > 0).toBe(target !== CPU);
    });

    test('follows charts and terms that are replaced between steps', async () => {
      const run = (where) =>
        withTrainer(where, { terms: ['charts', 'labels'], precision: 'fp32' }, async (given) => {
          const { scope, corpus, columns, all, terms, step } = given;
          for (const index of [0, 2, 4]) await step(index);
          const kinds = Int32Array.from(columns.unitRows, (_, unit) => (unit % 3 ? -1 : 0));
          const constraints = {
            sets: Uint8Array.of(1, 1, 0, 0, 0),
            kinds,
            joins: Int8Array.from(kinds).fill(-1),
          };
          await scope.call('constrainCharts', {
            charts: terms[0].charts,
            corpus,
            sequences: all,
            constraints,
          });
          await step(6);
          await scope.free([terms[1].labels]);
          const classes = Int32Array.from(columns.unitRows, (row) => (row % 4) - 1);
          const labels = { model: given.model, corpus, classes, temperature: 1 };
          terms[1] = { labels: await scope.make('createClassLabels', labels) };
          for (const index of [0, 2, 4]) await step(index);
          return given.outcome();
        });
      expectClose(await run(target), await run(TWIN), 1e-4);
    });

    test('a loss that is not finite is an error, and changes no weight', () =>
      withTrainer(target, {}, async ({ scope, trainer, step, weights }) => {
        for (const index of [0, 2, 4]) await step(index);
        const before = await weights();
        const poisoned = step(6, { scale: NaN }).then(() => scope.call('drain', { trainer }));
        await expect(poisoned).rejects.toMatchObject({ code: 'NOT_FINITE' });
        expect(await weights()).toEqual(before);
      }));
  },
  { withCpu: true },
);

onEachGpu(
  (target) => {
    // ReLU's slope jumps, so there a rounding can change a gradient by more than its own size.
    test.each(PLANS.slice(0, -1))('16-bit steps stay near the twin: %s', async (_, given) => {
      const { architecture = TAGGER } = given;
      const plan = {
        ...given,
        // At the other tests' rate, student and mean teacher swing about each other, which magnifies any rounding.
        learningRate: 3e-4,
        // Flash attention draws other masks than the twin.
        architecture: { ...architecture, dropout: { ...architecture.dropout, attention: 0 } },
      };
      expectClose(await train(target, plan), await train(TWIN, plan), 25 * target.halfEpsilon);
    });

    test("a seed decides attention's dropout, also in a replay", async () => {
      const dropout = {
        ...TAGGER.dropout,
        attention: 0.5,
        attentionOutput: 0,
        feedForward: 0,
        head: 0,
        embeddings: 0,
      };
      const plan = { architecture: { ...TAGGER, dropout }, learningRate: 0 };
      const losses = (seed) =>
        withTrainer(target, { ...plan, trainer: { seed } }, async ({ step, outcome }) => {
          for (let turn = 0; turn < 5; turn++) await step(0);
          return (await outcome()).history.losses;
        });
      const first = await losses(1);
      expect(await losses(1)).toEqual(first);
      expect(new Set([...first, ...(await losses(2))]).size).toBe(10);
    });
  },
  { withFp16: true },
);

describe.each([
  ['the order of blocks and threads', { backwards: true }],
  ['running without graphs', { eager: true }],
  ['having no memory to keep the corpus, charts or features in', { memory: 0 }],
])('%s changes no bit', (_, emulate) => {
  test.each([PLANS[0], PLANS[4], PLANS[5]])('%s', async (_, plan) => {
    const run = async (target) => {
      const { history, ...tensors } = await train(target, { ...plan, precision: 'fp32' });
      return { losses: history.losses, ...tensors };
    };
    expect(await run(emulated(emulate))).toEqual(await run(emulated()));
  });
});
