import { openCheckpoint } from '../../dist/checkpoint/index.js';
import { tinyModel } from '../support/models.js';
import { reference } from '../support/python.js';
import { largestGap, readWeight } from './support.js';

const FAMILIES = ['roberta', 'xlm-roberta', 'camembert', 'bert', 'distilbert'];
const STORAGE = ['fp16', 'bf16', 'sharded', 'bin', 'legacy-bin', 'sharded-bin'];
const ADAPTERS = [
  'roberta-tagger-lora',
  'roberta-classifier-lora',
  'roberta-tagger-lora-bin',
  'bert-classifier-lora-patterns',
];
const NAMES = [
  ...FAMILIES.flatMap((family) => [`${family}-tagger`, `${family}-classifier`]),
  ...STORAGE.map((layout) => `roberta-tagger-${layout}`),
  'bert-tagger-gamma-beta',
  'bert-tagger-unprefixed',
  ...ADAPTERS,
];

const RENAMINGS = [
  [/^(bert\.pooler\.dense|pre_classifier|classifier\.dense)/, 'head.dense'],
  [/^classifier(\.out_proj)?/, 'head.output'],
  [/^(roberta|bert|distilbert)\./, ''],
  [/(token_)?(word|position|type)_embeddings\.weight/, '$2'],
  [/^embeddings\.LayerNorm/, 'embeddings.norm'],
  [/^(encoder|transformer)\.layer/, 'layers'],
  [/attention\.(self\.query|q_lin)/, 'query'],
  [/attention\.(self\.key|k_lin)/, 'key'],
  [/attention\.(self\.value|v_lin)/, 'value'],
  [/attention\.(output\.dense|out_lin)/, 'attention_output'],
  [/attention\.output\.LayerNorm|sa_layer_norm/, 'attention_norm'],
  [/intermediate\.dense|ffn\.lin1/, 'expand'],
  [/output\.dense|ffn\.lin2/, 'contract'],
  [/output\.LayerNorm|output_layer_norm/, 'output_norm'],
];
const engineName = (name) => RENAMINGS.reduce((result, [from, to]) => result.replace(from, to), name);
const floats = (base64) => new Float32Array(Uint8Array.from(Buffer.from(base64, 'base64')).buffer);

let references;
beforeAll(() => {
  const models = NAMES.map((name) => ({
    folder: tinyModel(name),
    ...(name.includes('tagger') ? { task: 'tagging', labels: 5 } : { task: 'classification', labels: 2 }),
  }));
  references = reference('checkpoints.py', { models }).models;
}, 300_000);

test.each(NAMES)('%s has the weights that transformers loads', async (name) => {
  const { weights: state, missing } = references[NAMES.indexOf(name)];
  const expected = new Map(Object.entries(state).map(([key, value]) => [engineName(key), floats(value)]));
  const { weights } = await openCheckpoint(tinyModel(name));

  expect(missing).toEqual([]);
  expect(weights.map((weight) => weight.name).sort()).toEqual([...expected.keys()].sort());
  const tolerance = ADAPTERS.includes(name) ? 1e-6 : 0;
  const wrong = weights.filter(
    (weight) => !(largestGap(readWeight(weight), expected.get(weight.name)) <= tolerance),
  );
  expect(wrong.map((weight) => weight.name)).toEqual([]);
});

test.each(['bin', 'legacy-bin'])('the %s fixture has strides and a type of its own', async (layout) => {
  const { weights } = await openCheckpoint(tinyModel(`roberta-tagger-${layout}`));
  const tensor = (name) => weights.find((weight) => weight.name === name).tensor;
  expect(tensor('layers.0.query.weight').strides).toEqual([1, 32]);
  expect(tensor('head.output.weight').dtype).toBe('f64');
});
