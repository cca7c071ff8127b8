import { readModel } from '../../dist/pretrained/index.js';
import { tinyModel } from '../support/models.js';
import { tensors } from '../support/numbers.js';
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
  const expected = new Map(Object.entries(tensors(state)));
  const { weights } = await readModel(tinyModel(name));

  expect(missing).toEqual([]);
  expect(weights.map((weight) => weight.name).sort()).toEqual([...expected.keys()].sort());
  const tolerance = ADAPTERS.includes(name) ? 1e-6 : 0;
  const wrong = weights.filter(
    (weight) => !(largestGap(readWeight(weight), expected.get(weight.name)) <= tolerance),
  );
  expect(wrong.map((weight) => weight.name)).toEqual([]);
});

test.each(['bin', 'legacy-bin'])('the %s fixture has strides and a type of its own', async (layout) => {
  const { weights } = await readModel(tinyModel(`roberta-tagger-${layout}`));
  const tensor = (name) => weights.find((weight) => weight.name === name).tensor;
  expect(tensor('layers.0.query.weight').strides).toEqual([1, 32]);
  expect(tensor('head.output.weight').dtype).toBe('f64');
});
