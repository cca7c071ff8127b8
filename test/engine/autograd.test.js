// Losses, gradients and optimiser steps against PyTorch's autograd on transformers, without dropout.
import { Random } from '../../dist/random.js';
import {
  described,
  makeSoftLabels,
  randomSequences,
  range,
  stageOf,
  taskOf,
  TRAINING,
  trainSteps,
  withEngine,
} from '../support/engine.js';
import { differing, largestGap, tensors } from '../support/numbers.js';
import { reference } from '../support/python.js';

const LENGTHS = [9, 3, 21, 4, 17, 34];
const BATCHES = [[0, 1, 2, 3], [4, 5], [2, 5, 0], range(6)];
const CHARTS = { kind: 'charts', temperature: 0.7, threshold: 0.6 };
const SHARPENED = { kind: 'soft', sharpen: true, temperature: 0.5 };

function plan(name, reads, settings = {}) {
  const terms = [taskOf(name) === 'tagging' ? CHARTS : SHARPENED];
  return {
    ...TRAINING,
    name,
    sequences: randomSequences(LENGTHS, reads),
    batches: BATCHES,
    terms,
    ...settings,
  };
}

const tagger = (settings) => plan('roberta-tagger', 'words', { frozenDepth: 2, ...settings });
const classifier = (settings) => plan('roberta-classifier', 'first', { frozenDepth: 2, ...settings });
const random = new Random(4);
const unitClasses = tagger().sequences.flatMap(({ units }) => units.map(() => random.below(6) - 1));
const windows = tagger().sequences.map((sequence, index) => ({ ...sequence, continues: index % 3 > 0 }));

const PLANS = {
  ...Object.fromEntries(
    range(5).flatMap((frozenDepth) => [
      [`words, ${frozenDepth} stages frozen`, tagger({ frozenDepth })],
      [
        `pieces, ${frozenDepth} stages cached`,
        plan('bert-tagger', 'pieces', { frozenDepth, cacheBytes: 2 ** 20 }),
      ],
      [`a classifier, ${frozenDepth} stages cached`, classifier({ frozenDepth, cacheBytes: 2 ** 20 })],
    ]),
  ),
  'a DistilBERT tagger': plan('distilbert-tagger', 'words'),
  'a DistilBERT classifier': plan('distilbert-classifier', 'first'),
  'a BERT classifier': plan('bert-classifier', 'first'),
  'an XLM-RoBERTa tagger': plan('xlm-roberta-tagger', 'pieces'),
  'the plain kernels': tagger({ frozenDepth: 0, job: { plain: true } }),
  'micro-batches': tagger({ frozenDepth: 0, mostTokens: 20 }),
  'windows of a long sentence': tagger({ sequences: windows }),
  'weight decay': tagger({ frozenDepth: 0, weightDecay: 2 }),
  clipping: tagger({ clipNorm: 0.05, weightDecay: 0.1 }),
  'a clipping limit that is not reached': tagger({ clipNorm: 1000 }),
  'soft labels, sharpened': tagger({ terms: [SHARPENED] }),
  'soft labels, sharpened, over a threshold': tagger({ terms: [{ ...SHARPENED, threshold: 0.8 }] }),
  'hard labels over a threshold': tagger({ terms: [{ kind: 'soft', hard: true, threshold: 0.5 }] }),
  'plain soft labels, beside charts': tagger({
    terms: [{ kind: 'soft', weight: 2, threshold: 0.5 }, CHARTS],
  }),
  'classes, with some unknown': tagger({
    terms: [{ kind: 'classes', classes: unitClasses, temperature: 2 }],
  }),
  'a mean teacher': tagger({
    terms: [SHARPENED, { kind: 'teacher', smoothing: 0.7, weight: 3, temperature: 0.5 }],
    mostTokens: 30,
  }),
  'a mean teacher on a cache': classifier({
    terms: [SHARPENED, { kind: 'teacher', smoothing: 0.7, weight: 3 }],
    cacheBytes: 2 ** 20,
  }),
  'two weighted class losses': classifier({
    frozenDepth: 4,
    terms: [
      { kind: 'classes', classes: [0, 1, 1, 0, 0, 1], weight: 0.3 },
      { kind: 'classes', classes: [1, -1, 1, 0, -1, -1], weight: 0.7 },
    ],
  }),
};

const expected = {};
beforeAll(() => {
  const jobs = Object.values(PLANS).map((each) => ({
    job: 'steps',
    model: described(each.name),
    plan: each,
  }));
  const answers = reference('engine_steps.py', jobs);
  Object.keys(PLANS).forEach((title, index) => (expected[title] = answers[index]));
}, 300_000);

test.each(Object.keys(PLANS))('%s: the losses, gradients and weights are PyTorch’s', async (title) => {
  const { frozenDepth, clipNorm, terms } = PLANS[title];
  const wanted = expected[title];
  const found = await trainSteps(PLANS[title], { inFull: true });

  expect(Math.min(...wanted.norms)).toBeGreaterThan(clipNorm < 1 ? clipNorm : 0);
  expect(largestGap(found.losses, wanted.losses)).toBeLessThan(2e-5);
  if (clipNorm === 0) expect(differing(found.gradients, tensors(wanted.gradients), 1e-5)).toEqual([]);
  // Each of the four steps moves a weight by up to 1e-3.
  expect(differing(found.weights, tensors(wanted.weights), 1e-5)).toEqual([]);
  if (terms.some(({ kind }) => kind === 'teacher'))
    expect(differing(found.teacher, tensors(wanted.teacher), 1e-5)).toEqual([]);

  const moved = Object.keys(found.weights).filter(
    (name) => largestGap(found.weights[name], found.source[name]) > 0,
  );
  expect(moved.filter((name) => stageOf(name) < frozenDepth)).toEqual([]);
  expect(moved).toContain('head.output.weight');
});

test.each(Object.keys(PLANS).filter((title) => title.includes('over a threshold')))(
  '%s: the threshold leaves some units out, and not all',
  (title) =>
    withEngine(PLANS[title], async ({ scope, model, corpus, encode }) => {
      const teaching = { temperature: 1, sharpen: false, hard: false, ...PLANS[title].terms[0] };
      const labels = await makeSoftLabels(scope, {
        model,
        corpus,
        logits: await encode(),
        sequences: PLANS[title].sequences.keys(),
        ...teaching,
      });
      const taught = await scope.call('countTaught', { labels });
      expect(taught).toBeGreaterThan(0);
      expect(taught).toBeLessThan(unitClasses.length);
    }),
);
