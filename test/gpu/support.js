// These tests need no Python, so that they also run on a bare machine with a GPU.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chooseDevice } from '../../dist/engine/device.js';
import { describeEngine, EngineScope } from '../../dist/engine/index.js';
import { architectureOf } from '../../dist/families/index.js';
import { buildScheme } from '../../dist/pipeline/scheme.js';

// These tensors are too small to share out.
const threads = 1;
export const PLAIN = { device: 'cpu', job: { threads, plain: true } };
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

// Each model is a config.json, with its head.
export const TAGGER = {
  ...{
    model_type: 'roberta',
    vocab_size: 50,
    max_position_embeddings: 160,
    type_vocab_size: 1,
    layer_norm_eps: 1e-5,
  },
  ...{ hidden_size: 32, intermediate_size: 48, num_hidden_layers: 2, num_attention_heads: 2 },
  head: { reads: 'tokens', labels: 5, independent: false },
};
const CLASSIFYING = { reads: 'sequence', labels: 3, independent: false };
export const CLASSIFIER = { ...TAGGER, hidden_act: 'gelu_new', head: CLASSIFYING };
export const ODD = { ...TAGGER, hidden_size: 20, num_attention_heads: 4, hidden_act: 'relu' };
export const MULTI_LABEL = {
  ...TAGGER,
  model_type: 'electra',
  embedding_size: 16,
  head: { ...CLASSIFYING, independent: true },
};
export const MODERNBERT = {
  ...{ ...TAGGER, model_type: 'modernbert', local_attention: 8 },
  ...{ embedding_dropout: 0.1, attention_dropout: 0.1, mlp_dropout: 0.1, classifier_dropout: 0.1 },
};
export const AVERAGING = {
  ...MODERNBERT,
  classifier_pooling: 'mean',
  attention_bias: true,
  head: CLASSIFYING,
};
export const DEBERTA_V3 = {
  ...{ ...TAGGER, model_type: 'deberta-v2', relative_attention: true, pos_att_type: ['c2p', 'p2c'] },
  ...{ position_buckets: 16, share_att_key: true, norm_rel_ebd: 'layer_norm' },
};
export const DEBERTA_V2 = {
  ...DEBERTA_V3,
  conv_kernel_size: 3,
  embedding_size: 16,
  head: CLASSIFYING,
};

/** Those that own their values. */
export const parametersOf = ({ parameters }) => parameters.filter(({ whole }) => whole === undefined);

/** The engine's own random weights are so small that attention is uniform and every activation is linear. */
async function loadRandomModel(scope, architecture, device) {
  const folder = mkdtempSync(join(tmpdir(), 'acclimate-gpu-'));
  const file = join(folder, 'weights');
  const random = generator(1);
  const values = [];
  const isCrf = ({ name }) => name.startsWith('crf.');
  const weights = parametersOf(architecture)
    .sort((a, b) => isCrf(a) - isCrf(b))
    .map(({ name, shape }) => {
      const strides = shape.map((_, axis) =>
        shape.slice(axis + 1).reduce((product, size) => product * size, 1),
      );
      const tensor = { file, offset: 4 * values.length, dtype: 'f32', shape, strides };
      const [mean, spread] = [
        name.endsWith('norm.weight') ? 1 : 0,
        shape.length > 1 ? 2 / Math.sqrt(strides[0]) : 0.2,
      ];
      for (let index = 0; index < shape[0] * strides[0]; index++) values.push(mean + spread * random());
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
function sequencesFor({ reads, vocabulary }) {
  const random = generator(2);
  const below = (limit) => Math.floor(Math.abs(random()) * limit) % limit;
  const sentences = Array.from({ length: 24 }, (_, index) => {
    const length = { 3: 3, 5: 140 }[index] ?? 5 + below(12);
    const tokens = Array.from({ length }, () => below(vocabulary));
    const inner = [...tokens.keys()].slice(1, -1).filter((row) => row === 1 || below(5) > 0);
    return { tokens, rows: reads === 'tokens' ? inner : [0] };
  });
  sentences[7] = sentences[6];
  return {
    tokens: Int32Array.from(sentences.flatMap(({ tokens }) => tokens)),
    tokenCounts: Int32Array.from(sentences, ({ tokens }) => tokens.length),
    unitRows: Int32Array.from(sentences.flatMap(({ rows }) => rows)),
    unitCounts: Int32Array.from(sentences, ({ rows }) => rows.length),
    continues: Uint8Array.from(sentences, (_, index) => Number(index === 9 && reads === 'tokens')),
  };
}

/** Gives `work` a random model and a corpus on the target. */
export function withModel({ device, job }, config, work) {
  const architecture = architectureOf(config, config.head);
  return EngineScope.run(job, async (scope) => {
    const model = await loadRandomModel(scope, architecture, device);
    const columns = sequencesFor(architecture);
    const corpus = await scope.make('createCorpus', {});
    await scope.call('extendCorpus', { corpus, sequences: columns });
    const scheme = await scope.make('createScheme', schemeOf(2));
    return work({
      scope,
      architecture,
      model,
      corpus,
      scheme,
      columns,
      all: Int32Array.from(columns.tokenCounts.keys()),
    });
  });
}
