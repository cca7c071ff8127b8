// What must change nothing: the kernels, the split, the batch, the cache, and running again.
import { randomSequences, range, trainSteps } from '../support/engine.js';
import { differing, largestGap } from '../support/numbers.js';

const LENGTHS = [9, 3, 64, 4, 17, 34];
const ALL = range(LENGTHS.length);
const CHARTS = { kind: 'charts', temperature: 0.7, threshold: 0.6 };
const HARD = { kind: 'soft', hard: true };
/** ModernBERT has no dropout by default. */
const DROPPING = {
  embedding_dropout: 0.1,
  attention_dropout: 0.1,
  mlp_dropout: 0.1,
  classifier_dropout: 0.1,
};
const MODELS = [
  ['roberta-tagger', 'words', CHARTS],
  ['electra-classifier', 'first', HARD],
  ['modernbert-tagger', 'pieces', CHARTS, DROPPING],
  ['modernbert-biased-classifier', 'first', HARD, DROPPING],
  ['deberta-v3-tagger', 'words', CHARTS],
  ['deberta-v2-classifier', 'first', HARD, { pooler_dropout: 0.1 }],
].map(([name, reads, term, changes]) => ({ name, reads, term, changes }));

function expectAlike(found, wanted) {
  expect(largestGap(found.losses, wanted.losses)).toBeLessThan(1e-5);
  expect(differing(found.gradients, wanted.gradients, 1e-5)).toEqual([]);
  expect(differing(found.weights, wanted.weights, 1e-5)).toEqual([]);
}

/** Σ weight · the run's gradients. */
function combined(runs, weight) {
  const sums = {};
  for (const { gradients } of runs) {
    for (const [name, own] of Object.entries(gradients)) {
      const sum = (sums[name] ??= new Float64Array(own.length));
      for (let at = 0; at < own.length; at++) sum[at] += weight * own[at];
    }
  }
  return sums;
}

async function expectPlainAlike(plan) {
  const given = { dropout: true, seed: 5, ...plan };
  expectAlike(await trainSteps(given), await trainSteps({ ...given, job: { plain: true } }));
}

test.each(['gelu_new', 'relu', 'tanh'])(
  'the CPU’s %s equals the plain one, alone and in a gate',
  async (activation) => {
    const plan = { sequences: randomSequences(LENGTHS, 'first'), terms: [HARD], batches: [ALL] };
    await expectPlainAlike({ ...plan, name: 'roberta-classifier', changes: { hidden_act: activation } });
    await expectPlainAlike({
      ...plan,
      name: 'modernbert-classifier',
      changes: { hidden_activation: activation },
    });
  },
);

test.each([
  ['modernbert-tagger', DROPPING],
  ['deberta-v3-tagger', {}],
])('with dropout, attention in tiles equals the plain one in %s', (name, changes) =>
  expectPlainAlike({
    ...{ name, changes: { ...changes, max_position_embeddings: 600 }, frozenDepth: 2, cacheBytes: 2 ** 20 },
    ...{ sequences: randomSequences([70, 515], 'words'), terms: [HARD], batches: [[0, 1]], mostTokens: 515 },
  }),
);

describe.each(MODELS)('$name', ({ name, reads, term, changes }) => {
  const sequences = randomSequences(LENGTHS, reads);
  const plan = { name, changes, sequences, terms: [term], batches: [ALL, ALL] };
  const run = (settings) => trainSteps({ ...plan, ...settings });

  test.each([0, 2, 4])(
    'with dropout and %d frozen stages, the CPU’s kernels equal the plain ones',
    (frozenDepth) => expectPlainAlike({ ...plan, frozenDepth }),
  );

  test('one seed gives the same bytes, and another seed or step other masks', async () => {
    const [first, again, other] = await Promise.all(
      [1, 1, 2].map((seed) => run({ dropout: true, seed, job: { threads: 2 } })),
    );
    expect(differing(again.weights, first.weights, 0)).toEqual([]);
    expect(again.losses).toEqual(first.losses);
    expect(other.losses[0]).not.toBeCloseTo(first.losses[0], 4);
    const { losses } = await run({ dropout: true, learningRate: 0 });
    expect(losses[1]).not.toBeCloseTo(losses[0], 4);
  });

  // Whatever holds with dropout is no harder without it, so one model stands for all there.
  describe.each(name === 'roberta-tagger' ? [false, true] : [true])('with dropout %s', (dropout) => {
    const alone = (settings) =>
      Promise.all(ALL.map((index) => run({ dropout, batches: [[index]], ...settings })));

    test('micro-batches, the batch’s order and the number of threads change nothing', async () => {
      const whole = await run({ dropout });
      for (const mostTokens of [1, 70]) expectAlike(await run({ dropout, mostTokens }), whole);
      expectAlike(await run({ dropout, batches: [ALL.toReversed(), [3, 0, 1, 5, 2, 4]] }), whole);
      for (const threads of [2, 3]) expectAlike(await run({ dropout, job: { threads } }), whole);
    });

    test('a batch of mixed lengths gives each sentence the loss and gradient that it has alone', async () => {
      const [whole, each] = [await run({ dropout }), await alone()];
      expect(Math.min(...each.map(({ losses }) => losses[0]))).toBeGreaterThanOrEqual(0);
      expect(whole.losses[0]).toBeCloseTo(
        each.reduce((sum, { losses }) => sum + losses[0], 0) / ALL.length,
        5,
      );
      expect(differing(whole.gradients, combined(each, 1 / ALL.length), 1e-5)).toEqual([]);
    });

    test.each([0, 2, 4])(
      'negligibleLoss leaves the gradient of the other sentences, at depth %d',
      async (depth) => {
        const each = await alone({ frozenDepth: depth });
        const sorted = each.map(({ losses }) => losses[0]).sort((a, b) => a - b);
        const negligibleLoss = (sorted[2] + sorted[3]) / 2;
        const isKept = (index) => each[index].losses[0] > negligibleLoss;
        const wanted = combined(
          ALL.filter(isKept).map((index) => each[index]),
          1 / ALL.length,
        );
        // The chart loss adds to the transitions' gradient as it goes, which costs nothing, for every sentence.
        const all = combined(each, 1 / ALL.length);
        for (const key of Object.keys(all)) if (key.startsWith('crf.')) wanted[key] = all[key];
        for (const mostTokens of [4096, 70]) {
          const found = await run({ dropout, frozenDepth: depth, negligibleLoss, mostTokens });
          expect(differing(found.gradients, wanted, 1e-5)).toEqual([]);
          expect(found.steps[0].skippedTokens).toBe(
            LENGTHS.reduce((sum, own, at) => sum + (isKept(at) ? 0 : own), 0),
          );
        }
      },
    );

    test.each([1, 2, 4])(
      'a cache of depth %d gives one result, within its budget or over it',
      async (depth) => {
        const settings = { dropout, frozenDepth: depth };
        // With no cache at all, the frozen stages have dropout too.
        const wanted = await run({ ...settings, cacheBytes: dropout ? 0 : undefined });
        for (const cacheBytes of [500, 9000, 2 ** 20])
          expectAlike(await run({ ...settings, cacheBytes }), wanted);
      },
    );
  });
});
