import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as acclimate from '../../dist/index.js';
import { tinyModel } from '../support/models.js';
import { classified, tagged } from '../support/toy.js';
import {
  adapt,
  bytesOf,
  changedModel,
  failure,
  fileOf,
  folderOf,
  load,
  newFolder,
  withValues,
} from './support.js';

const data = tagged(4);
const instances = classified(8);
let tagger;
let classifier;
beforeAll(async () => {
  tagger = await load(tinyModel('bert-tagger'));
  classifier = await load(tinyModel('roberta-classifier-vocab-only'));
});

describe('a bad model', () => {
  const cut = (file) => readFileSync(join(tinyModel('bert-tagger'), file)).subarray(0, 600);

  test.each([
    ['no weights', { 'model.safetensors': null }, 'MODEL_NOT_FOUND', /weights/],
    ['no config', { 'config.json': null }, 'MODEL_NOT_FOUND', /config\.json/],
    ['no tokenizer', { 'tokenizer.json': null }, 'MODEL_NOT_FOUND', /tokenizer/],
    ['cut weights', { 'model.safetensors': cut('model.safetensors') }, 'MODEL_CORRUPT', /model\.safetensors/],
    ['a cut config', { 'config.json': cut('config.json') }, 'MODEL_CORRUPT', /config\.json/],
    ['a cut tokenizer', { 'tokenizer.json': cut('tokenizer.json') }, 'MODEL_CORRUPT', /tokenizer\.json/],
    [
      'another architecture',
      { 'config.json': { model_type: 'gpt2', architectures: ['GPT2Model'] } },
      'MODEL_UNSUPPORTED',
      /gpt2/,
    ],
  ])('with %s', async (_, changes, code, message) => {
    const output = newFolder();
    const run = adapt({ model: changedModel('bert-tagger', changes), data, method: 'ptst', output });
    await expect(run).rejects.toMatchObject(failure(code, message));
    expect(existsSync(output)).toBe(false);
  });

  test('that is a bare encoder, or of another kind than `task`', async () => {
    await expect(load(tinyModel('roberta-encoder'))).rejects.toMatchObject(
      failure('MODEL_UNSUPPORTED', /train/),
    );
    await expect(load(tinyModel('bert-tagger'), { task: 'classification' })).rejects.toMatchObject({
      code: 'WRONG_TASK',
    });
  });
});

test.each([
  ['an empty array', () => []],
  ['blank texts', () => ['', ' \n']],
  ['an empty stream', () => (async function* () {})()],
  ['an empty folder', () => folderOf({})],
  ['an empty file', () => fileOf('a.txt', '')],
])('%s is an empty corpus', async (_, make) => {
  for (const [model, method] of [
    [tagger, 'ptst'],
    [await load(tinyModel('bert-classifier')), 'prototypes'],
  ])
    await expect(adapt({ model, data: make(), method })).rejects.toMatchObject({ code: 'EMPTY_CORPUS' });
});

test('a stream that fails ends the run with its own error', async () => {
  const error = new Error('the database went away');
  async function* failing() {
    yield 'Ann met June.';
    throw error;
  }
  await expect(adapt({ model: tagger, data: failing(), method: 'ptst' })).rejects.toBe(error);
  await expect(tagger.predict(failing())).rejects.toBe(error);
});

describe('a wrong option is named', () => {
  const ptst = (settings) => ({ method: { name: 'ptst', ...settings } });

  test.each([
    [{ epochs: 2 }, /"epochs"/],
    [{ model: undefined }, /"model"/],
    [{ model: {} }, /"model"/],
    [{ data: 5 }, /"data"/],
    [{ method: 'magic' }, /ptst/],
    [{ method: { name: 'ptst', preset: 'book' } }, /"preset"/],
    [{ seed: -1 }, /"seed"/],
    [{ threads: 0 }, /"threads"/],
    [{ device: 'tpu' }, /"device"/],
    [{ signal: true }, /"signal"/],
    [{ onProgress: 'log' }, /"onProgress"/],
    [{ scheme: 'bioes' }, /loaded already.*"scheme"/],
    [ptst({ epoch: 2 }), /"epoch".*epochs/],
    [ptst({ epochs: 0 }), /"epochs"/],
    [ptst({ batchSize: 1.5 }), /"batchSize"/],
    [ptst({ learningRate: NaN }), /"learningRate"/],
    [ptst({ temperature: 0 }), /"temperature"/],
    [ptst({ threshold: 1.1 }), /"threshold"/],
    [ptst({ frozenLayers: 4 }), /3 layers/],
    [ptst({ frozenLayers: 1, freezeEmbeddings: false }), /embeddings/],
    [ptst({ ensemble: [{ temperature: 1 }] }), /share "temperature"/],
    [ptst({ ensemble: [{ epoch: 1 }] }), /"epoch"/],
    [{ method: { name: 'teacher-student', labels: 'none', meanTeacher: false } }, /meanTeacher/],
  ])('%j', (options, message) =>
    expect(adapt({ model: tagger, data, method: 'ptst', ...options })).rejects.toMatchObject(
      failure('OPTION_INVALID', message),
    ),
  );

  test.each(['adapt', 'train', 'sweep', 'evaluate', 'score', 'load'])(
    '%s rejects what is no call at all',
    async (name) => {
      for (const given of [undefined, null, 5, []])
        await expect(acclimate[name](given)).rejects.toMatchObject({ code: 'OPTION_INVALID' });
    },
  );

  test('of predict, save and load', async () => {
    for (const input of [undefined, null, 5, { text: 5 }, [null], {}])
      await expect(tagger.predict(input)).rejects.toBeInstanceOf(acclimate.AcclimateError);
    await expect(tagger.predict('Ann', { decoder: 'beam' })).rejects.toMatchObject(
      failure('OPTION_INVALID', /viterbi/),
    );
    await expect(tagger.save()).rejects.toMatchObject({ code: 'OPTION_INVALID' });
    await expect(load(tinyModel('bert-classifier'), { units: 'words' })).rejects.toMatchObject(
      failure('OPTION_INVALID', /"units"/),
    );
    await expect(load(tinyModel('bert-tagger'), { device: 'cuda:99' })).rejects.toMatchObject({
      code: 'DEVICE_UNAVAILABLE',
    });
  });
});

test('an output that exists is refused before any work, and a user’s files even with overwrite', async () => {
  const stages = [];
  const call = { model: tagger, data, method: 'ptst', onProgress: ({ stage }) => stages.push(stage) };
  const output = folderOf({ 'config.json': '{}', 'notes.txt': 'mine' });
  const before = bytesOf(output);
  for (const overwrite of [false, true])
    await expect(adapt({ ...call, output, overwrite })).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
  expect([stages, bytesOf(output)]).toEqual([[], before]);
});

describe('a method that does not suit', () => {
  test('a tagger’s method on a classifier, and the reverse, name the ones that do', async () => {
    await expect(adapt({ model: classifier, data: instances, method: 'ptst' })).rejects.toMatchObject(
      failure('WRONG_TASK', /prototypes/),
    );
    await expect(adapt({ model: tagger, data, method: 'prototypes' })).rejects.toMatchObject(
      failure('WRONG_TASK', /ptst/),
    );
  });

  test.each(['no rain', 'no <e> rain', 'no </e> rain <e>'])(
    'the line %j, without its markers, is named by its number',
    async (line) => {
      const file = fileOf(
        'train.tsv',
        [...instances.map(({ text }) => text).toSpliced(2, 0, line), ''].join('\n'),
      );
      const expected = { ...failure('INPUT_INVALID', /^(?!.*no rain).*<e> word <\/e>/), file, line: 3 };
      await expect(classifier.predict(pathToFileURL(file))).rejects.toMatchObject(expected);
      // The second has no tokens for markers, so only the other lines show that it needs them.
      for (const model of [classifier, tinyModel('bert-classifier')])
        await expect(adapt({ model, data: file, method: 'prototypes' })).rejects.toMatchObject(expected);
    },
  );

  test.each([true, false])(
    'a class that the source never predicts gets a warning (filter %s)',
    async (filter) => {
      const model = await withValues('roberta-classifier', 'head.output.bias', [50, 0]);
      const { report, model: adapted } = await adapt({
        model,
        data: instances,
        method: { name: 'prototypes', filter },
      });
      expect(report.prototypes).toEqual({ sizes: { '-1': 2, 1: 0 }, labelledShare: 1 });
      expect(report.warnings).toEqual([expect.stringMatching(/predicts 1 for no input.*train/)]);
      expect(await adapted.predict(instances[0])).toMatchObject({ label: '-1' });
    },
  );

  test('sharpening does not make a class of one that the source never predicts', async () => {
    const model = await withValues('roberta-classifier', 'head.output.bias', [200, 0]);
    const { report } = await adapt({ model, data: instances, method: 'teacher-student' });
    expect(report).toMatchObject({ taughtShare: 1, classes: { changedSentences: 0 } });
  });

  test('a source that finds no entity gets a warning', async () => {
    const model = await withValues('bert-tagger', 'head.output.bias', [50]);
    const { report } = await adapt({ model, data, method: 'ptst' });
    expect(report).toMatchObject({
      entities: { source: 0, ratio: null },
      warnings: [expect.stringMatching(/no entity/)],
    });
  });

  test('a rule with an unknown label lists the model’s', async () => {
    const file = fileOf('rules.csv', 'phrase,label\nAnn,PER\ndaily,Calendar-Interval\n');
    await expect(adapt({ model: tagger, data, method: 'ptst', rules: file })).rejects.toMatchObject({
      ...failure('INPUT_INVALID', /"Calendar-Interval".*PER, Day-Of-Week/),
      file,
      line: 3,
    });
  });

  test('data in which no unit passes the threshold says to lower it', async () => {
    for (const [model, own] of [
      [tagger, data],
      [classifier, instances],
    ]) {
      const run = adapt({ model, data: own, method: { name: 'teacher-student', threshold: 1 } });
      await expect(run).rejects.toMatchObject(failure('NOTHING_TO_LEARN', /Lower.*threshold/));
    }
  });

  test('a length limit that leaves no sentence says to raise it', () =>
    expect(
      adapt({ model: tagger, data, method: { name: 'ptst', maxSentenceTokens: 2 } }),
    ).rejects.toMatchObject(failure('EMPTY_CORPUS', /maxSentenceTokens/)));
});
