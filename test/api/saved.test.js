// Saved folders: to transformers, and to ourselves.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readModel } from '../../dist/pretrained/index.js';
import { EngineScope } from '../../dist/engine/index.js';
import { TokenizerThread } from '../../dist/pipeline/tokenizer-thread.js';
import { jsonLines } from '../cli/run.js';
import { makeCorpus, range } from '../support/engine.js';
import { tinyModel } from '../support/models.js';
import { largestGap } from '../support/numbers.js';
import { reference } from '../support/python.js';
import { classified, ENTITIES, tagged } from '../support/toy.js';
import { adapt, bytesOf, filesIn, folderOf, load, newFolder, savedBytes, sweep, train } from './support.js';

const TEXTS = ['Ann met June on Monday, no <e> rain </e>.', 'no<e>naïve</e> 🌧', 'not  <e> rain </e>'];
const FAST = { epochs: 2, learningRate: 1e-4 };
const adapting = (name, method) => ({ run: adapt, name, options: { method: { ...FAST, ...method } } });
const training = (name, options) => ({ run: train, name, options: { ...FAST, ...options } });
const RUNS = {
  'a tagger adapted by ptst': adapting('roberta-tagger', { name: 'ptst' }),
  'a tagger from a LoRA adapter': adapting('roberta-tagger-lora', {
    name: 'teacher-student',
    threshold: 0,
    earlyStopping: false,
  }),
  'a DistilBERT tagger with its embeddings trained': adapting('distilbert-tagger', {
    name: 'ptst',
    freezeEmbeddings: false,
  }),
  'a classifier from vocab.json and merges.txt': adapting('roberta-classifier-vocab-only', {
    name: 'prototypes',
  }),
  'a tagger from a bare encoder': training('roberta-encoder', { data: tagged(8), scheme: 'bioes' }),
  'a classifier from a bare encoder, with marker tokens': training('roberta-encoder', {
    data: classified(8),
  }),
  'a tagger with added labels': training('xlm-roberta-tagger', {
    addLabels: true,
    data: tagged(8, 0, { entities: { ...ENTITIES, Cue: ['no'] } }),
  }),
  'a classifier with added labels': training('bert-classifier', {
    addLabels: true,
    data: classified(6, 0, { 1: 'no', maybe: 'not' }),
  }),
  'an ensemble of taggers': adapting('bert-tagger', { name: 'ptst', ensemble: [{}, {}, { group: 1 }] }),
  'an ensemble of classifiers': adapting('bert-classifier-vocab-only', {
    name: 'prototypes',
    ensemble: [{}, { learningRate: 0.1 }],
  }),
};

/** The ids and logits of a folder, with a row for every token of a tagger. */
async function ownReading(folder) {
  const { architecture, weights, task, labels, tokenizer: files } = await readModel(folder);
  const tokenizer = new TokenizerThread(files);
  const ids = [];
  for (const text of TEXTS)
    ids.push([...(await tokenizer.tokenize({ segments: [{ text }], maxTokens: 64 })).tokens]);
  await tokenizer.release();
  return EngineScope.run({ threads: 1 }, async (scope) => {
    const model = await scope.make('loadModel', { architecture, weights, device: 'cpu', seed: 0 });
    const corpus = await makeCorpus(
      scope,
      ids.map((tokens) => ({ tokens, units: range(task === 'tagging' ? tokens.length : 1) })),
    );
    const logits = await scope.make('encode', {
      model,
      corpus,
      sequences: Int32Array.of(0, 1, 2),
      mostTokens: 256,
    });
    return { ids, labels, logits: await scope.call('readLogits', { logits }) };
  });
}

const results = {};
beforeAll(async () => {
  const jobs = [];
  for (const [title, { run, name, options }] of Object.entries(RUNS)) {
    const output = newFolder();
    const data = name.includes('tagger') ? tagged(8) : classified(8);
    const { model, report } = await run({ model: tinyModel(name), data, output, ...options });
    const folders =
      report.members.length > 0 ? report.members.map((_, at) => join(output, 'members', `${at}`)) : [output];
    results[title] = { model, output, folders, first: jobs.length };
    jobs.push(...folders.map((folder) => ({ job: 'read', folder, task: report.task, texts: TEXTS })));
  }
  const answers = reference('saved_models.py', jobs);
  for (const result of Object.values(results)) result.theirs = answers.slice(result.first);
}, 300_000);

describe.each(Object.keys(RUNS))('%s', (title) => {
  test('loads in transformers with no missing weight, and gives the same ids and logits', async () => {
    const { folders, theirs } = results[title];
    for (const [index, folder] of folders.entries()) {
      const { logits, ...rest } = await ownReading(folder);
      expect(theirs[index]).toMatchObject({ ...rest, faults: [] });
      expect(largestGap(logits, theirs[index].logits)).toBeLessThan(1e-4);
    }
  });

  test('predicts as it did before it was saved, and saves to the same bytes', async () => {
    const { model, output } = results[title];
    const loaded = await load(output);
    expect(await loaded.predict(TEXTS)).toEqual(await model.predict(TEXTS));
    expect(await savedBytes(loaded)).toEqual(bytesOf(output));
  });
});

test('no saved folder holds text, ids or paths of the corpus', async () => {
  const rows = tagged(4).map(({ text, spans }) => ({ id: 'patient-4711', text: `${text} Zyzzyva.`, spans }));
  const corpus = folderOf({
    'ward-nine/rows.jsonl': jsonLines([...rows, { id: 'patient-4711', text: 'Zyzzyva' }]),
  });
  const call = { model: tinyModel('bert-tagger'), data: corpus, dev: corpus, test: corpus };
  for (const [run, options] of [
    [adapt, { method: 'ptst' }],
    [train, {}],
    [sweep, { method: 'ptst', grid: { epochs: [1] } }],
  ]) {
    const output = newFolder();
    await run({ ...call, ...options, output });
    const secrets = new RegExp(`Zyzzyva|patient-4711|ward-nine|rows\\.jsonl|${basename(corpus)}`);
    expect(filesIn(output).length).toBeGreaterThan(4);
    expect(
      filesIn(output).filter((name) => secrets.test(readFileSync(join(output, name), 'latin1'))),
    ).toEqual([]);
  }
});

test('overwrite replaces an ensemble with one model, even in the folder that it came from', async () => {
  const output = newFolder();
  await results['an ensemble of taggers'].model.save(output);
  await expect(results['a tagger adapted by ptst'].model.save(output)).rejects.toMatchObject({
    code: 'OUTPUT_EXISTS',
  });
  const { model } = await adapt({
    model: await load(join(output, 'members/0')),
    data: TEXTS,
    method: 'ptst',
    output,
    overwrite: true,
  });
  expect(bytesOf(output)).toEqual(await savedBytes(model));
});
