// These tests need no Python, so that they also run on a bare machine with a GPU.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chooseDevice } from '../../dist/engine/device.js';
import { describeEngine, EngineScope } from '../../dist/engine/index.js';
import { buildScheme } from '../../dist/pipeline/scheme.js';

// These tensors are too small to share out.
const threads = 1;
export const TWIN = { device: 'cpu', job: { threads, plain: true } };
export const CPU = { device: 'cpu', job: { threads } };
export const emulated = (emulate = {}) => ({ device: 'cpu', job: { threads, emulate } });

// Unchecked, since these tests are what says why a GPU fails its check.
const { cuda } = await describeEngine();
const device = chooseDevice(process.env.ACCLIMATE_TEST_DEVICE ?? 'auto', cuda);
const card = cuda.devices[device.split(':')[1]];

/** Runs `body(target)` for the emulation and for a real GPU. `halfEpsilon` is the rounding of its 16 bits. */
export function onEachGpu(body, { withCpu = false, withFp16 = false } = {}) {
  const [bf16, fp16] = [2 ** -8, 2 ** -11];
  if (withCpu) describe('on the CPU', () => body(CPU));
  describe('on an emulated GPU', () => body({ ...emulated(), halfEpsilon: bf16 }));
  if (withFp16) {
    describe('on an emulated GPU without bf16', () =>
      body({ ...emulated({ capability: 75 }), halfEpsilon: fp16 }));
  }
  if (card) {
    describe(`on ${card.name}`, () =>
      body({ device, job: {}, halfEpsilon: card.capability < 80 ? fp16 : bf16 }));
  } else {
    describe.skip('on a real GPU (skipped: there is none)', () => body({}));
  }
}

/** Uniform in [-1, 1). */
export function generator(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) | 0) / 2 ** 31;
  };
}

/** The length of the difference, as a share of the length of `expected`. NaN fails every comparison. */
export function distance(actual, expected, floor = 0) {
  expect(actual).toHaveLength(expected.length);
  const length = (values) => Math.sqrt(values.reduce((sum, value) => sum + value * value, 0));
  const gap = length(Array.from(expected, (value, index) => value - actual[index]));
  return gap === 0 ? 0 : gap / Math.max(length(expected), floor);
}

export function schemeOf(types, name = 'bio') {
  const prefixes = name === 'bio' ? ['B', 'I'] : ['B', 'I', 'E', 'S'];
  const labels = Array.from({ length: types }, (_, type) => prefixes.map((prefix) => `${prefix}-T${type}`));
  return buildScheme(['O', ...labels.flat()], name).tables;
}

const SITES = ['embeddings', 'attention', 'attentionOutput', 'feedForward', 'pooling', 'head'];

export const TAGGER = {
  vocabulary: 50,
  positions: 160,
  firstPosition: 2,
  tokenTypes: 1,
  hidden: 32,
  intermediate: 48,
  layers: 2,
  heads: 2,
  labels: 5,
  activation: 'gelu',
  normEpsilon: 1e-5,
  pooling: 'none',
  dropout: Object.fromEntries(SITES.map((site) => [site, 0.1])),
};
export const CLASSIFIER = { ...TAGGER, labels: 3, pooling: 'tanh', activation: 'gelu-tanh' };

/** Each parameter's shape, by its name in the engine. */
export function parametersOf({ vocabulary, positions, hidden, intermediate, layers, labels, pooling }) {
  const shapes = {
    'embeddings.word': [vocabulary, hidden],
    'embeddings.position': [positions, hidden],
    'embeddings.type': [1, hidden],
  };
  const affine = (name, ...shape) =>
    Object.assign(shapes, { [`${name}.weight`]: shape, [`${name}.bias`]: [shape[0]] });
  affine('embeddings.norm', hidden);
  for (let layer = 0; layer < layers; layer++) {
    affine(`layers.${layer}.qkv`, 3 * hidden, hidden);
    affine(`layers.${layer}.attention_output`, hidden, hidden);
    affine(`layers.${layer}.attention_norm`, hidden);
    affine(`layers.${layer}.expand`, intermediate, hidden);
    affine(`layers.${layer}.contract`, hidden, intermediate);
    affine(`layers.${layer}.output_norm`, hidden);
  }
  affine('head.output', labels, hidden);
  if (pooling !== 'none') return affine('head.dense', hidden, hidden);
  return { ...shapes, 'crf.transitions': [labels, labels], 'crf.start': [labels] };
}

/** The engine's own random weights are so small that attention is uniform and every activation is linear. */
async function loadRandomModel(scope, architecture, device) {
  const folder = mkdtempSync(join(tmpdir(), 'acclimate-gpu-'));
  const file = join(folder, 'weights');
  const random = generator(1);
  const values = [];
  const weights = Object.entries(parametersOf(architecture)).map(([name, shape]) => {
    const [rows, columns] = shape;
    const tensor = {
      file,
      offset: 4 * values.length,
      dtype: 'f32',
      shape,
      strides: columns ? [columns, 1] : [1],
    };
    const [mean, spread] = [name.endsWith('norm.weight') ? 1 : 0, columns ? 2 / Math.sqrt(columns) : 0.2];
    for (let index = 0; index < rows * (columns ?? 1); index++) values.push(mean + spread * random());
    return { name, tensor };
  });
  try {
    writeFileSync(file, Float32Array.from(values));
    return await scope.make('loadModel', { architecture, weights, device, seed: 0 });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Sentence 3 has one unit, 5 is long, 7 repeats 6, and 9 is the second window of 8. */
function sequencesFor({ pooling, vocabulary }) {
  const random = generator(2);
  const below = (limit) => Math.floor(Math.abs(random()) * limit) % limit;
  const sentences = Array.from({ length: 24 }, (_, index) => {
    const length = { 3: 3, 5: 140 }[index] ?? 5 + below(12);
    const tokens = Array.from({ length }, () => below(vocabulary));
    const inner = [...tokens.keys()].slice(1, -1).filter((row) => row === 1 || below(5) > 0);
    return { tokens, rows: pooling === 'none' ? inner : [0] };
  });
  sentences[7] = sentences[6];
  return {
    tokens: Int32Array.from(sentences.flatMap(({ tokens }) => tokens)),
    tokenCounts: Int32Array.from(sentences, ({ tokens }) => tokens.length),
    unitRows: Int32Array.from(sentences.flatMap(({ rows }) => rows)),
    unitCounts: Int32Array.from(sentences, ({ rows }) => rows.length),
    continues: Uint8Array.from(sentences, (_, index) => Number(index === 9 && pooling === 'none')),
  };
}

/** Gives `work` a random model and a corpus on the target. */
export function withModel({ device, job }, architecture, work) {
  return EngineScope.run(job, async (scope) => {
    const model = await loadRandomModel(scope, architecture, device);
    const columns = sequencesFor(architecture);
    const corpus = await scope.make('createCorpus', {});
    await scope.call('extendCorpus', { corpus, sequences: columns });
    const scheme = await scope.make('createScheme', schemeOf(2));
    return work({
      scope,
      model,
      corpus,
      scheme,
      columns,
      all: Int32Array.from(columns.tokenCounts.keys()),
    });
  });
}
