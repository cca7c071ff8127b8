// Logits, losses, gradients and optimiser steps against transformers and autograd, without dropout.
// They share a file so that Python starts once.
import { Random } from '../../dist/random.js';
import {
  described,
  makeSoftLabels,
  randomSequences,
  range,
  stageOf,
  taskOf,
  tinySpec,
  TRAINING,
  trainSteps,
  withEngine,
} from '../support/engine.js';
import { differing, floats, largestGap } from '../support/numbers.js';
import { reference } from '../support/python.js';

const bothHeads = (family) => [`${family}-tagger`, `${family}-classifier`];
const LIKE_BERT = ['roberta', 'xlm-roberta', 'camembert', 'bert', 'distilbert'].flatMap(bothHeads);
const WITH_OTHER_BLOCKS = ['electra', 'modernbert', 'modernbert-biased', 'deberta-v3', 'deberta-v2'].flatMap(
  bothHeads,
);
const STORAGE = ['fp16', 'bf16', 'sharded', 'bin', 'legacy-bin', 'sharded-bin', 'lora', 'lora-bin'];
const NAMES = [
  ...LIKE_BERT,
  ...WITH_OTHER_BLOCKS,
  ...STORAGE.map((layout) => `roberta-tagger-${layout}`),
  'bert-tagger-gamma-beta',
  'bert-tagger-unprefixed',
  'roberta-classifier-lora',
  'bert-classifier-lora-patterns',
];

function sequencesOf(name) {
  // One unit, lengths around the vector widths, and the model's limit.
  const lengths = [3, 16, 64, 7, 17, 33];
  return taskOf(name) === 'tagging'
    ? [...randomSequences(lengths, 'pieces'), ...randomSequences(lengths, 'words', 2)]
    : randomSequences([2, ...lengths], 'first');
}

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
/** For each of a tagger's five labels: it holds, is absent, or is unknown. The second sentence has none that is known. */
const independentClasses = tagger().sequences.flatMap(({ units }, index) =>
  range(5 * units.length).map(() => (index === 1 ? -1 : random.below(3) - 1)),
);
const short = (name, settings) =>
  plan(name, taskOf(name) === 'tagging' ? 'words' : 'first', { batches: [range(6), [2, 1]], ...settings });

/** Longer than a tile of the CPU's attention, and many times the window and the distances that have a row each. */
function long(name) {
  const sequences = randomSequences([530, 5, 75], 'words');
  const changes = { max_position_embeddings: 600 };
  return plan(name, 'words', { changes, sequences, batches: [range(3)], terms: [SHARPENED] });
}

const PLANS = {
  ...Object.fromEntries(WITH_OTHER_BLOCKS.map((name) => [name, short(name)])),
  ...Object.fromEntries(
    [
      ['electra-tagger', 1],
      ['modernbert-tagger', 1],
      ['modernbert-classifier', 3],
      ['modernbert-biased-classifier', 4],
      ['deberta-v3-tagger', 1],
      ['deberta-v3-classifier', 3],
      ['deberta-v2-tagger', 1],
      ['deberta-v2-classifier', 2],
    ].map(([name, frozenDepth]) => [
      `${name}, ${frozenDepth} stages cached`,
      short(name, { frozenDepth, cacheBytes: 2 ** 20 }),
    ]),
  ),
  'DeBERTa, frozen with no cache': short('deberta-v3-tagger', { frozenDepth: 2 }),
  'DeBERTa, with weight decay': short('deberta-v2-classifier', { weightDecay: 2 }),
  'DeBERTa, with only the keys of distances': short('deberta-v3-classifier', {
    changes: { pos_att_type: ['c2p'] },
  }),
  'DeBERTa, with only the queries of distances': short('deberta-v3-classifier', {
    changes: { pos_att_type: ['p2c'] },
  }),
  'a long sentence in ModernBERT': long('modernbert-tagger'),
  'a long sentence in DeBERTa': long('deberta-v3-tagger'),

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
  'independent labels, with some unknown': tagger({
    independent: true,
    terms: [{ kind: 'classes', classes: independentClasses, temperature: 2 }],
  }),
  'independent soft labels, sharpened, over a threshold': tagger({
    independent: true,
    terms: [{ ...SHARPENED, threshold: 0.8 }],
  }),
  'independent hard labels over a threshold': tagger({
    independent: true,
    terms: [{ kind: 'soft', hard: true, threshold: 0.7 }],
  }),
  'a multi-label classifier, with soft labels and a mean teacher': classifier({
    independent: true,
    terms: [
      { kind: 'classes', classes: [0, 0, 1, 1, 0, 1, -1, 0, -1, -1, 1, 0] },
      { kind: 'soft', weight: 0.5 },
      { kind: 'teacher', smoothing: 0.7, weight: 3, temperature: 0.5 },
    ],
  }),
  'two weighted class losses': classifier({
    frozenDepth: 4,
    terms: [
      { kind: 'classes', classes: [0, 1, 1, 0, 0, 1], weight: 0.3 },
      { kind: 'classes', classes: [1, -1, 1, 0, -1, -1], weight: 0.7 },
    ],
  }),
};

const [expectedLogits, expected] = [{}, {}];
beforeAll(() => {
  const answers = reference('engine_steps.py', [
    ...NAMES.map((name) => ({ job: 'logits', model: described(name), sequences: sequencesOf(name) })),
    ...Object.values(PLANS).map((plan) => ({
      job: 'steps',
      model: { ...described(plan.name), ...plan.changes },
      plan,
    })),
  ]);
  for (const name of NAMES) expectedLogits[name] = answers.shift();
  for (const title of Object.keys(PLANS)) expected[title] = answers.shift();
}, 300_000);

test.each(NAMES)('%s gives the logits that transformers does, fused and plain', async (name) => {
  for (const plain of [false, true]) {
    const found = await withEngine({ name, sequences: sequencesOf(name), job: { plain } }, ({ logits }) =>
      logits(),
    );
    expect(largestGap(found, expectedLogits[name])).toBeLessThan(1e-4);
  }
});

test.each([
  ...Object.keys(PLANS).map((title) => [title, '', {}]),
  ...Object.keys(PLANS)
    .filter((title) => PLANS[title].independent)
    .map((title) => [title, ', on an emulated GPU', { job: { emulate: {} }, precision: 'fp32' }]),
])('%s%s: the losses, gradients and weights are PyTorch’s', async (title, _, where) => {
  const { frozenDepth, clipNorm, terms } = PLANS[title];
  const wanted = expected[title];
  const found = await trainSteps({ ...PLANS[title], ...where }, { inFull: true });
  const { parameters } = (await tinySpec(PLANS[title])).architecture;
  const engineName = (name) => parameters.find(({ stored }) => stored === name)?.name ?? name;
  const tensors = (state) =>
    Object.fromEntries(Object.entries(state).map(([name, values]) => [engineName(name), floats(values)]));

  expect(Math.min(...wanted.norms)).toBeGreaterThan(clipNorm < 1 ? clipNorm : 0);
  expect(largestGap(found.losses, wanted.losses)).toBeLessThan(2e-5);
  if (clipNorm === 0) expect(differing(found.gradients, tensors(wanted.gradients), 1e-5)).toEqual([]);
  // Each step moves a weight by up to 1e-3.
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
