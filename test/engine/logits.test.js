import { describeEngine } from '../../dist/engine/index.js';
import { randomSequences, range, taskOf, withEngine } from '../support/engine.js';
import { largestGap } from '../support/numbers.js';

const { matrixKernels } = await describeEngine();
const NAMES = [
  'roberta-tagger',
  'bert-classifier',
  'electra-tagger',
  'modernbert-tagger',
  'modernbert-biased-classifier',
  'deberta-v3-tagger',
  'deberta-v2-classifier',
];

describe.each(NAMES)('the logits of %s', (name) => {
  const sequences = randomSequences(
    [3, 16, 64, 7, 17, 33, 4],
    taskOf(name) === 'tagging' ? 'words' : 'first',
  );

  test('do not depend on the batch, its order, or repeats in it', () =>
    withEngine({ name, sequences }, async ({ logits }) => {
      const alone = [];
      for (const index of range(sequences.length)) alone.push([...(await logits({ chosen: [index] }))]);
      const chosen = [5, 0, 2, 5, 1, 6, 0];
      for (const mostTokens of [1, 40, 4096]) {
        const found = await logits({ chosen, mostTokens });
        expect(
          largestGap(
            found,
            chosen.flatMap((index) => alone[index]),
          ),
        ).toBeLessThan(1e-5);
      }
    }));

  // Each of about twenty products in a row errs by this share of its size.
  for (const [precision, rounding] of Object.entries({ bf16: 2 ** -8, int8: 0.02 })) {
    // oneDNN chooses its kernel by a product's size.
    (matrixKernels[precision] && matrixKernels[precision] !== 'onednn-amx' ? test : test.skip)(
      `are rounded in ${precision}, and alike in any batch`,
      () =>
        withEngine({ name, sequences }, async ({ logits }) => {
          const [exact, rounded] = [await logits(), await logits({ precision })];
          const gap = Math.hypot(...exact.map((value, at) => value - rounded[at])) / Math.hypot(...exact);
          expect(gap).toBeGreaterThan(rounding / 20);
          expect(gap).toBeLessThan(5 * rounding);
          // The head is in fp32, and libtorch's product sums in an order that depends on the batch.
          const allowed = matrixKernels.fp32 === 'libtorch' ? 1e-5 : 0;
          expect(largestGap(await logits({ precision, mostTokens: 1 }), rounded)).toBeLessThanOrEqual(
            allowed,
          );
        }),
    );
  }

  test.each(range(5))('are the same through a cache of depth %d, whatever its budget', (depth) =>
    withEngine({ name, sequences }, async ({ scope, logits }) => {
      const plain = await logits();
      for (const bytes of [0, 300, 6000, 2 ** 20]) {
        const cache = await scope.make('createCache', { depth, bytes });
        await logits({ cache, chosen: [3, 1] });
        expect(largestGap(await logits({ cache }), plain)).toBeLessThan(1e-5);
        expect(largestGap(await logits({ cache, mostTokens: 40 }), plain)).toBeLessThan(1e-5);
      }
    }),
  );
});

test.each([
  ['an id outside the vocabulary', { tokens: [5, 100_000, 5], units: [1] }],
  ['a negative id', { tokens: [5, -1, 5], units: [1] }],
  ['more tokens than positions', { tokens: Array(65).fill(5), units: [1] }],
  ['a unit outside its sequence', { tokens: [5, 5, 5], units: [3] }],
])('%s is an error, not a crash', async (_, sequence) => {
  const run = withEngine({ name: 'roberta-tagger', sequences: [sequence] }, ({ logits }) => logits());
  await expect(run).rejects.toMatchObject({ code: 'ENGINE_FAILED' });
});
