import { described, randomSequences, range, taskOf, withEngine } from '../support/engine.js';
import { largestGap } from '../support/numbers.js';
import { reference } from '../support/python.js';

const FAMILIES = ['roberta', 'xlm-roberta', 'camembert', 'bert', 'distilbert'];
const STORAGE = ['fp16', 'bf16', 'sharded', 'bin', 'legacy-bin', 'sharded-bin', 'lora', 'lora-bin'];
const NAMES = [
  ...FAMILIES.flatMap((family) => [`${family}-tagger`, `${family}-classifier`]),
  ...STORAGE.map((layout) => `roberta-tagger-${layout}`),
  'bert-tagger-gamma-beta',
  'bert-tagger-unprefixed',
  'roberta-classifier-lora',
  'bert-classifier-lora-patterns',
];
// One unit, lengths around the vector widths, and the model's limit.
const LENGTHS = [3, 16, 64, 7, 17, 33];

const sequencesOf = (name) =>
  taskOf(name) === 'tagging'
    ? [...randomSequences(LENGTHS, 'pieces'), ...randomSequences(LENGTHS, 'words', 2)]
    : randomSequences([2, ...LENGTHS], 'first');

let expected;
beforeAll(() => {
  const jobs = NAMES.map((name) => ({ job: 'logits', model: described(name), sequences: sequencesOf(name) }));
  expected = reference('engine_steps.py', jobs);
}, 300_000);

test.each(NAMES)('%s gives the logits that transformers does, fused and plain', async (name) => {
  for (const plain of [false, true]) {
    const found = await withEngine({ name, sequences: sequencesOf(name), job: { plain } }, ({ logits }) =>
      logits(),
    );
    expect(largestGap(found, expected[NAMES.indexOf(name)])).toBeLessThan(1e-4);
  }
});

describe.each(['roberta-tagger', 'bert-classifier'])('the logits of %s', (name) => {
  const sequences = sequencesOf(name);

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
