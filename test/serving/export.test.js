// An export against the engine, which is tested against transformers.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { adapt as adaptAnything, evaluate, exportOnnx, suggest } from '../../dist/index.js';
import {
  adapt,
  bytesOf,
  changedModel,
  failure,
  filesIn,
  load,
  newFolder,
  toyClassifier,
  toyTagger,
} from '../api/support.js';
import { change } from '../pretrained/support.js';
import { tinyModel } from '../support/models.js';
import { classified, tagged, textsOf } from '../support/toy.js';
import { expectSame, exported, scoresOf } from './support.js';

// The last of these need windows.
const TEXTS = [
  '',
  'Ann',
  'naïve 🙂 Ann met June',
  ...textsOf(tagged(6)),
  ...textsOf(tagged(2, 1, { clauses: 14 })),
];
const INSTANCES = [
  ...classified(6),
  { text: `${'the rain '.repeat(60)}no <e> Ann </e> ${'in June '.repeat(60)}` },
];

async function compare(source, inputs, options) {
  const folder = await exported(source, options);
  const model = await load(folder);
  expect([model.kind, model.labels]).toEqual([source.kind, source.labels]);
  for (const decoder of ['viterbi', 'argmax'])
    expectSame(await model.predict(inputs, { decoder }), await source.predict(inputs, { decoder }));
  await model.dispose();
  return folder;
}

test.each([
  ['bert-tagger', { hidden_act: 'gelu_new' }],
  ['xlm-roberta-tagger', { hidden_act: 'relu', id2label: null, num_labels: 5 }],
  ['roberta-classifier-lora', {}],
  ['distilbert-classifier', {}],
  ['roberta-classifier-vocab-only', {}],
  ['bert-classifier-vocab-only', {}],
  ['electra-tagger', {}],
  ['modernbert-tagger', {}],
  ['modernbert-biased-classifier', {}],
  ['deberta-v3-classifier-lora', {}],
  ['deberta-v2-tagger', { id2label: null, num_labels: 5 }],
  ['deberta-v2-classifier', {}],
  ['xlm-roberta-tagger-spm', {}],
])('%s predicts as it does on the engine', async (name, config) => {
  const source = await load(changedModel(name, { 'config.json': config }));
  await compare(source, source.kind === 'tagger' ? TEXTS : INSTANCES);
});

test.each([
  ['modernbert-biased-classifier', {}],
  ['modernbert-classifier', { local_attention: 300 }],
  ['deberta-v3-classifier', { max_relative_positions: 64 }],
])(
  '%s with %j attends in turns if it reads long inputs, and predicts as on the engine',
  async (name, config) => {
    const source = await load(
      changedModel(name, { 'config.json': { ...config, max_position_embeddings: 2048 } }),
    );
    // Around the end of a turn, and of the model's window.
    const lengths = [1, 125, 126, 127, 254, 255, 400, 700, 2046, 2100];
    const wordAt = (index) => ['the', 'rain', 'Ann', 'no', 'June'][Math.floor(index ** 1.5) % 5];
    const texts = lengths.map((length) => Array.from({ length }, (_, index) => wordAt(index)).join(' '));
    const folder = await compare(source, texts);
    expect(readFileSync(join(folder, 'onnx/model.onnx')).includes('Loop')).toBe(true);
  },
);

test('an ensemble of taggers keeps its groups, CRFs, temperature and rules, and shared stages once', async () => {
  const ensemble = [{ seed: 0 }, { seed: 1 }, { seed: 5, group: 1, learningRate: 0.003 }];
  const method = {
    name: 'ptst',
    epochs: 2,
    batchSize: 4,
    learningRate: 0.01,
    temperature: 2,
    frozenLayers: 2,
    earlyStopping: false,
    ensemble,
  };
  const rules = [{ phrase: 'since', label: 'PER' }];
  const { model } = await adapt({ model: tinyModel('bert-tagger'), data: tagged(10), method, rules });
  const folder = await compare(model, TEXTS);
  const sizeOf = (root) => statSync(join(root, 'onnx/model.onnx_data')).size;
  expect(sizeOf(folder)).toBeLessThan(2 * sizeOf(await exported(tinyModel('bert-tagger'))));
  const data = tagged(8);
  expect(await evaluate({ model: folder, data, threads: 1 })).toEqual(await evaluate({ model, data }));
});

test('an ensemble of classifiers votes as it does on the engine', async () => {
  const method = { name: 'prototypes', preset: 'paper', learningRate: 0.05 };
  const { model } = await adapt({ model: tinyModel('roberta-classifier'), data: classified(8), method });
  await compare(model, INSTANCES);
});

test.each([
  ['tagger', toyTagger, tagged(40, 1)],
  ['classifier', toyClassifier, classified(40, 1)],
])('a trained %s in int8 gives the same answers, whatever its batch', async (_, trained, data) => {
  const { model: source } = await trained();
  const model = await load(await exported(source, { int8: true }));
  const [found, expected] = [await model.predict(data), await source.predict(data)];
  expectSame(found, expected, 0.02);
  expect(scoresOf(found)).not.toEqual(scoresOf(expected));
  const alone = [];
  for (const [id, input] of data.entries()) alone.push(await model.predict({ ...input, id: String(id) }));
  expectSame(alone, found, 1e-6);
});

describe('the folder', () => {
  const model = tinyModel('bert-tagger');
  let folder;
  beforeAll(async () => (folder = await exported(model)));

  test('is the same each time, and holds no path', async () => {
    expect(filesIn(folder)).toEqual([
      'acclimate.json',
      'config.json',
      'crf.safetensors',
      'onnx/model.onnx',
      'onnx/model.onnx_data',
      'tokenizer.json',
      'tokenizer_config.json',
    ]);
    expect(bytesOf(await exported(model))).toEqual(bytesOf(folder));
    for (const name of filesIn(folder))
      expect(readFileSync(join(folder, name)).includes(dirname(model))).toBe(false);
  });

  test('replaces an earlier export when asked to, and never a model', async () => {
    const output = await exported(model);
    await expect(exportOnnx({ model, output })).rejects.toMatchObject(failure('OUTPUT_EXISTS', /overwrite/));
    const result = await exportOnnx({ model, output, int8: true, overwrite: true });
    expect(result).toMatchObject({ precision: 'int8', file: join(output, 'onnx/model_quantized.onnx') });
    expect(readdirSync(join(output, 'onnx'))).toEqual(['model_quantized.onnx', 'model_quantized.onnx_data']);

    const saved = newFolder();
    await (await load(model)).save(saved);
    await expect(exportOnnx({ model, output: saved, overwrite: true })).rejects.toMatchObject(
      failure('OUTPUT_EXISTS', /destroy/),
    );
  });

  test('does not appear if the export is stopped', async () => {
    const output = newFolder();
    const controller = new AbortController();
    const run = exportOnnx({ model: await load(model), output, signal: controller.signal });
    const started = () =>
      readdirSync(dirname(output), { recursive: true }).some((name) => name.endsWith('_data'));
    while (!started()) await new Promise(setImmediate);
    controller.abort();
    await expect(run).rejects.toMatchObject({ code: 'ABORTED' });
    expect(readdirSync(dirname(output))).toEqual([]);
  });

  const halved = (name) => ({
    [name]: readFileSync(join(folder, name)).subarray(0, statSync(join(folder, name)).size / 2),
  });
  test.each([
    ['a cut graph', 'MODEL_CORRUPT', () => halved('onnx/model.onnx')],
    ['cut weights', 'MODEL_CORRUPT', () => halved('onnx/model.onnx_data')],
    ['a cut CRF', 'MODEL_CORRUPT', () => halved('crf.safetensors')],
    ['no weights', 'MODEL_NOT_FOUND', () => ({ 'onnx/model.onnx_data': null })],
    [
      'the config of a classifier',
      'MODEL_CORRUPT',
      () => ({ 'config.json': { architectures: ['BertForSequenceClassification'] } }),
    ],
    [
      'NaN in its weights',
      'NOT_FINITE',
      () => ({ 'onnx/model.onnx_data': readFileSync(join(folder, 'onnx/model.onnx_data')).fill(255) }),
    ],
  ])('with %s gives %s', async (_, code, changes) => {
    const damaged = change(await exported(model), changes());
    await expect(load(damaged).then((own) => own.predict('Ann'))).rejects.toMatchObject({
      code,
      file: expect.stringContaining(damaged),
    });
  });

  test('only predicts, and only as it was exported', async () => {
    const loaded = await load(folder, { precision: 'fp32', task: 'tagging' });
    const data = tagged(2);
    const calls = [
      loaded.save(newFolder()),
      ...[folder, loaded].flatMap((own) => [
        adaptAnything({ model: own, data }),
        suggest({ model: own, data }),
        exportOnnx({ model: own, output: newFolder() }),
      ]),
    ];
    for (const { reason } of await Promise.allSettled(calls))
      expect(reason).toMatchObject(failure('MODEL_UNSUPPORTED', /only predicts/));
    await expect(load(folder, { precision: 'int8' })).rejects.toMatchObject({ code: 'OPTION_INVALID' });
    await expect(load(folder, { device: 'cuda' })).rejects.toMatchObject({ code: 'DEVICE_UNAVAILABLE' });
    await expect(evaluate({ model: loaded, data, threads: 2 })).rejects.toMatchObject({
      code: 'OPTION_INVALID',
    });
  });
});
