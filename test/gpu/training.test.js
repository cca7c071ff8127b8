import { differing } from '../support/numbers.js';
import {
  AVERAGING,
  CLASSIFIER,
  CPU,
  DEBERTA_V2,
  DEBERTA_V3,
  distance,
  emulated,
  MODERNBERT,
  MULTI_LABEL,
  ODD,
  onEachGpu,
  TAGGER,
  PLAIN,
} from './support.js';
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
  ['a classifier', { config: CLASSIFIER, terms: ['labels', 'teacher'] }],
  [
    "a classifier's head",
    { config: CLASSIFIER, terms: ['labels', 'teacher'], frozenDepth: 3, cacheBytes: 1e6 },
  ],
  ['ELECTRA, with independent labels', { config: MULTI_LABEL, terms: ['labels', 'teacher'] }],
  ['ModernBERT', { config: MODERNBERT }],
  [
    'ModernBERT, on the mean of its tokens',
    { config: AVERAGING, terms: ['labels', 'teacher'], frozenDepth: 1, cacheBytes: 1e6 },
  ],
  ['DeBERTa-v3', { config: DEBERTA_V3 }],
  ['DeBERTa-v2, with its convolution', { config: DEBERTA_V2, terms: ['labels'] }],
  ['heads of an odd size, with ReLU', { config: ODD }],
];

const plainRuns = {};
/** Each is needed for several targets. */
const trainPlain = (plan) => (plainRuns[JSON.stringify(plan)] ??= train(PLAIN, plan));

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
    test.each(PLANS)('fp32 steps match the plain backend: %s', async (_, plan) => {
      const actual = await train(target, { ...plan, precision: 'fp32' });
      expectClose(actual, await trainPlain(plan), 1e-4);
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
      expectClose(await run(target), await run(PLAIN), 1e-4);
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
    test.each(PLANS.slice(0, -1))('16-bit steps stay near the plain backend: %s', async (_, given) => {
      const { config = TAGGER } = given;
      const plan = {
        ...given,
        // At the other tests' rate, student and mean teacher swing about each other, which magnifies any rounding.
        learningRate: 3e-4,
        // Flash attention draws other masks than the plain backend.
        config: { ...config, attention_probs_dropout_prob: 0, attention_dropout: 0 },
      };
      expectClose(await train(target, plan), await trainPlain(plan), 25 * target.halfEpsilon);
    });

    test("a seed decides attention's dropout, also in a replay", async () => {
      const config = { ...TAGGER, attention_probs_dropout_prob: 0.5, hidden_dropout_prob: 0 };
      const plan = { config, learningRate: 0 };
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

const EMULATIONS = {
  'the order of blocks and threads': { backwards: true },
  'running without graphs': { eager: true },
  'having no memory to keep charts or features in': { memory: 0 },
};

test.each([0, 4, 5, 8, 11].map((index) => PLANS[index]))(
  'how a GPU is emulated changes no bit: %s',
  async (_, plan) => {
    const run = (emulate) => train(emulated(emulate), { ...plan, precision: 'fp32' });
    const expected = await run({});
    for (const [how, emulate] of Object.entries(EMULATIONS)) {
      const { history, gradients, weights } = await run(emulate);
      expect([how, history.losses]).toEqual([how, expected.history.losses]);
      expect([
        how,
        ...differing(gradients, expected.gradients, 0),
        ...differing(weights, expected.weights, 0),
      ]).toEqual([how]);
    }
  },
);
