import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildTokenizer, readModel, writeModel } from '../../dist/pretrained/index.js';
import { tinyModel } from '../support/models.js';
import { reference } from '../support/python.js';
import { change, changedModel, failure, largestGap, readJson, readWeight, scratch } from './support.js';

const NAMES = [
  'roberta-tagger-fp16',
  'roberta-classifier-vocab-only',
  'roberta-tagger-lora',
  'xlm-roberta-classifier',
  'camembert-tagger',
  'bert-tagger-gamma-beta',
  'bert-classifier-lora-patterns',
  'bert-classifier-vocab-only',
  'distilbert-tagger',
  'distilbert-classifier',
];
const TEXTS = ['Ann met <e> rain </e> on Monday.'];

function contentOf({ weights, labels, task, source }, manifest = {}) {
  const tensors = new Map(weights.map((weight) => [weight.name, readWeight(weight)]));
  if (task === 'tagging') {
    tensors.set(
      'crf.transitions',
      Float32Array.from({ length: labels.length ** 2 }, (_, index) => index / 8),
    );
    tensors.set(
      'crf.start',
      Float32Array.from(labels, (_, index) => -index),
    );
  }
  const readTensor = async (name) => tensors.get(name);
  return { tensors, readTensor, manifest: { task, temperature: 1.5, source, members: [], ...manifest } };
}

async function save(checkpoint, content = contentOf(checkpoint), control = undefined) {
  const folder = scratch();
  await writeModel(folder, checkpoint, content, control);
  return folder;
}

const open = (name) => readModel(tinyModel(name));

describe('a saved model', () => {
  const saved = [];
  let python;
  beforeAll(async () => {
    for (const name of NAMES) {
      const checkpoint = await open(name);
      saved.push({ checkpoint, folder: await save(checkpoint) });
    }
    const models = saved.flatMap(({ checkpoint: { task, labels }, folder }, index) =>
      [tinyModel(NAMES[index]), folder].map((each) => ({ folder: each, task, labels: labels.length })),
    );
    const tokenizers = saved.flatMap(({ checkpoint, folder }) => [checkpoint.tokenizer.folder, folder]);
    python = reference('checkpoints.py', { models, tokenizers, texts: TEXTS });
  }, 300_000);

  describe.each(NAMES.map((name, index) => [name, index]))('from %s', (_, index) => {
    test('is the same model to transformers', () => {
      const [source, copy] = python.models.slice(2 * index);
      expect(copy).toMatchObject({ missing: [], unexpected: [], labels: saved[index].checkpoint.labels });
      expect(readJson(saved[index].folder, 'config.json')).toMatchObject({
        architectures: [source.className],
        dtype: 'float32',
      });
      expect(largestGap(copy.logits, source.logits)).toBeLessThan(1e-4);
      expect(python.ids[2 * index + 1]).toEqual(python.ids[2 * index]);
    });

    test('reads back', async () => {
      const { checkpoint, folder } = saved[index];
      const { tensors, manifest } = contentOf(checkpoint);
      const copy = await readModel(folder);
      expect(copy.architecture).toEqual(checkpoint.architecture);
      expect(copy.labels).toEqual(checkpoint.labels);
      expect(copy.manifest).toEqual({ formatVersion: 1, ...manifest });
      expect(buildTokenizer(copy.tokenizer)).toEqual(buildTokenizer(checkpoint.tokenizer));
      expect(
        copy.weights.map((weight) => [weight.name, largestGap(readWeight(weight), tensors.get(weight.name))]),
      ).toEqual([...tensors.keys()].map((name) => [name, 0]));
    });
  });
});

test('holds no path, and is saved after its source has gone', async () => {
  const config = { _name_or_path: '/home/someone/model', cache_dir: '/home/someone/cache' };
  const source = changedModel('bert-classifier-vocab-only', {
    'config.json': config,
    'tokenizer_config.json': { special_tokens_map_file: '/home/someone/map.json' },
  });
  const checkpoint = await readModel(source);
  const content = contentOf(checkpoint, { source: { name: source } });
  rmSync(source, { recursive: true });

  const folder = await save(checkpoint, content);
  expect(readdirSync(folder).sort()).toEqual([
    'acclimate.json',
    'added_tokens.json',
    'config.json',
    'model.safetensors',
    'special_tokens_map.json',
    'tokenizer_config.json',
    'vocab.txt',
  ]);
  expect(readdirSync(folder).filter((name) => readFileSync(join(folder, name)).includes('someone'))).toEqual(
    [],
  );
  expect(readJson(folder, 'acclimate.json').source).toEqual({ name: 'bert-classifier-vocab-only' });
});

test('keeps every field of the manifest', async () => {
  const checkpoint = await open('bert-tagger');
  const fields = {
    units: 'words',
    scheme: 'bioes',
    markers: ['[', ']'],
    method: 'ptst',
    settings: { epochs: 2, cache: true, preset: null, name: 'x' },
    seed: 7,
    source: { name: 'owner/model', revision: 'abc' },
  };
  expect((await readModel(await save(checkpoint, contentOf(checkpoint, fields)))).manifest).toMatchObject(
    fields,
  );
});

test.each([
  ['layers.1.key.bias', NaN],
  ['crf.transitions', -Infinity],
])('refuses %s with %d', async (name, value) => {
  const checkpoint = await open('bert-tagger');
  const content = contentOf(checkpoint);
  content.tensors.get(name)[3] = value;
  await expect(save(checkpoint, content)).rejects.toMatchObject(failure('NOT_FINITE', name));
});

test('stops on a signal', async () => {
  const checkpoint = await open('bert-tagger');
  await expect(save(checkpoint, undefined, { signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: 'ABORTED',
  });
});

test.each([
  [{ 'acclimate.json': { formatVersion: 2, task: 'new' } }, 'MODEL_UNSUPPORTED', /format version 2.*Upgrade/],
  [{ 'acclimate.json': { members: [{ folder: '../other', group: 0 }] } }, 'MODEL_CORRUPT', /members/],
  [{ 'acclimate.json': { temperature: 0 } }, 'MODEL_CORRUPT', /"temperature" is wrong/],
  [{ 'acclimate.json': { task: 'classification' } }, 'MODEL_CORRUPT', /"task" must be/],
  [{ 'crf.safetensors': '' }, 'MODEL_CORRUPT', /crf.safetensors: .*cut off/],
])('a stored folder with %j fails clearly', async (changes, code, message) => {
  const folder = change(await save(await open('bert-tagger')), changes);
  await expect(readModel(folder)).rejects.toMatchObject(failure(code, message));
});
