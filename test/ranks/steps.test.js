// The engine's steps on two ranks, against the same steps in one process, which transformers.test.js checks.
import { randomSequences, range, trainSteps } from '../support/engine.js';
import { differing, largestGap } from '../support/numbers.js';
import { describeWithMpi, onRanks, roughly } from './support.js';

const LENGTHS = [9, 3, 21, 4, 17, 34, 12, 6];
const RATE = 0.1;
const SGD = { beta1: 0, epsilon: 1e12, learningRate: RATE * 1e12 };
const CHARTS = { kind: 'charts', temperature: 0.7, threshold: 0.6 };
const SHARPENED = { kind: 'soft', sharpen: true, temperature: 0.5 };

const plan = (name, reads, settings) => ({
  ...{ name, sequences: randomSequences(LENGTHS, reads), owners: [0, 1, 1, 0, 0, 1, 0, 1], ...SGD },
  // The third batch has nothing for rank 1, and the fourth nothing for rank 0.
  batches: [range(8), [0, 1, 2, 3], [4, 6], [5], [2, 5, 0], range(8)],
  ...{ terms: [CHARTS], frozenDepth: 2, dropout: true, ...settings },
});
const tagger = (settings) => plan('roberta-tagger', 'words', settings);

const PLANS = {
  'charts, with dropout': tagger(),
  'every stage trained': tagger({ frozenDepth: 0 }),
  'micro-batches from a cache': tagger({ mostTokens: 20, cacheBytes: 2 ** 20 }),
  'soft labels sharpened by the whole corpus, and a mean teacher': tagger({
    terms: [SHARPENED, { kind: 'teacher', smoothing: 0.5 }],
  }),
  'clipping by the norm of the sum': tagger({ clipNorm: 0.05 }),
  'negligible losses': tagger({ negligibleLoss: 1, dropout: false }),
  'only the head of a classifier': plan('roberta-classifier', 'first', {
    frozenDepth: 4,
    terms: [SHARPENED],
  }),
  'DeBERTa, whose table of distances every layer reads': plan('deberta-v2-tagger', 'words', {
    frozenDepth: 0,
  }),
  'ModernBERT, with independent labels': plan('modernbert-classifier', 'first', {
    independent: true,
    terms: [SHARPENED],
  }),
  AdamW: tagger({ beta1: 0.9, epsilon: 1e-4, learningRate: 1e-3, weightDecay: 0.1 }),
  'an emulated GPU': tagger({ terms: [CHARTS, SHARPENED], precision: 'fp32', job: { emulate: {} } }),
};

test('those settings make AdamW plain SGD', async () => {
  const { source, gradients, weights } = await trainSteps(tagger({ frozenDepth: 0, batches: [range(8)] }), {
    inFull: true,
  });
  const stepped = Object.entries(gradients).map(([name, gradient]) => [
    name,
    source[name].map((weight, index) => weight - RATE * gradient[index]),
  ]);
  expect(differing(weights, Object.fromEntries(stepped), 1e-7)).toEqual([]);
  expect(largestGap(weights['head.output.weight'], source['head.output.weight'])).toBeGreaterThan(1e-3);
});

describeWithMpi('two ranks', () => {
  let ranks;
  beforeAll(async () => {
    const { status, stderr, answers } = await onRanks(2, 'steps.js', PLANS);
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    ranks = answers();
  });

  test.each(Object.keys(PLANS))(
    "give one rank's gradients, and its weights after six steps: %s",
    async (title) => {
      const alone = await trainSteps(PLANS[title]);
      const [first, second] = ranks.map((answers) => answers[title]);
      expect(differing(first.gradients, alone.gradients, 1e-5)).toEqual([]);
      expect(differing(first.weights, alone.weights, 1e-5)).toEqual([]);
      expect(differing(second.weights, first.weights, 0)).toEqual([]);
      // Losses reach the hundreds, and the later ones are of weights that already differ by rounding.
      const relative = first.losses.map((loss, step) => (1 + loss) / (1 + alone.losses[step]));
      expect(relative).toEqual(roughly(Array(6).fill(1), 4));
      const skipped = ({ steps }) => steps.map(({ skippedTokens }) => skippedTokens);
      expect(skipped(first)).toEqual(skipped(alone));
    },
  );
});
