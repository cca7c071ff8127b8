// Everything that BERT does here, for the families that came after it, against transformers and PEFT.
import { cpSync } from 'node:fs';
import { asForeign } from '../pretrained/editing.js';
import { expectSame, exported, scoresOf } from '../serving/support.js';
import { tinyModel } from '../support/models.js';
import { largestGap } from '../support/numbers.js';
import { reference } from '../support/python.js';
import { classified, ENTITIES, LEARNING, tagged, textsOf } from '../support/toy.js';
import { adapt, f1Of, load, newFolder, readJson, train, weightsIn } from './support.js';

const FAMILIES = ['electra', 'modernbert', 'deberta-v3'];
const VARIANTS = [...FAMILIES, 'modernbert-biased', 'deberta-v2'];
const HEADS = ['tagger', 'classifier'];
const withHeads = (names) => names.flatMap((name) => HEADS.map((head) => `${name}-${head}`));
const dataFor = (name, ...how) => (name.includes('tagger') ? tagged : classified)(...how);
const outputsOf = (folder) => Object.values(readJson(folder, 'config.json').id2label);

// The last is longer than ModernBERT's local window and DeBERTa's near distances.
const WORDS = ['Ann', 'Ann met June on Friday', 'xyz 42 naïve', 'the rain and Monday met '.repeat(8).trim()];
const MARKED = ['no <e> rain </e>', 'Ann met<e>June</e>,  not 🌧', `${'the rain '.repeat(20)}<e> Ann </e>`];
const MORE = { tagger: { entities: { ...ENTITIES, Cue: ['no'] } }, classifier: { 1: 'no', maybe: 'not' } };

/** By title: a folder, which was there or which we saved, and the model that was saved in it. */
const subjects = {};
const GIVEN = [...withHeads(VARIANTS), ...withHeads(FAMILIES).map((name) => `${name}-lora`)];
const SAVED = withHeads(FAMILIES).flatMap((name) => [`${name} from bare`, `${name} with more labels`]);

beforeAll(async () => {
  for (const name of GIVEN) {
    const tokenizer = tinyModel(name.replace(/\w+-lora$/, 'encoder'));
    subjects[name] = { folder: tinyModel(name), tokenizer, model: await load(tinyModel(name)) };
  }
  for (const name of withHeads(FAMILIES)) {
    const [, family, head] = /(.*)-(\w+)/.exec(name);
    const [folder, grown] = [newFolder(), newFolder()];
    const bare = { model: tinyModel(`${family}-encoder`), data: dataFor(name, 128), ...LEARNING };
    subjects[`${name} from bare`] = { folder, ...(await train({ ...bare, output: folder })) };
    const more = { model: folder, data: dataFor(name, 8, 0, MORE[head]), addLabels: true, epochs: 1 };
    subjects[`${name} with more labels`] = { folder: grown, ...(await train({ ...more, output: grown })) };
  }
  const jobs = Object.entries(subjects).flatMap(([title, { folder, tokenizer = folder, model }]) => {
    const [task, texts] = model.kind === 'tagger' ? ['tagging', WORDS] : ['classification', MARKED];
    const predict = { job: 'predict', folder, tokenizer, task, texts, labels: outputsOf(folder).length };
    return SAVED.includes(title) ? [predict, { job: 'read', folder, task, texts: ['<e></e>'] }] : [predict];
  });
  const answers = reference('saved_models.py', jobs);
  for (const [title, subject] of Object.entries(subjects)) {
    subject.probabilities = answers.shift();
    if (SAVED.includes(title)) subject.reading = answers.shift();
  }
}, 600_000);

/** As a part of speech, each word's best tag is a span of its own, whose score is its probability. */
async function expectTags(folder, probabilities) {
  const model = await load(folder, { scheme: 'plain', units: 'words' });
  const expected = WORDS.map((text, id) => ({
    id: String(id),
    spans: [...text.matchAll(/\S+/g)].flatMap(({ 0: word, index }, at) => {
      const score = Math.max(...probabilities[id][at]);
      const label = outputsOf(folder)[probabilities[id][at].indexOf(score)];
      return label === 'O' ? [] : [{ start: index, end: index + word.length, label, score }];
    }),
  }));
  expectSame(await model.predict(WORDS), expected);
}

test.each([...GIVEN, ...SAVED])('%s has the probabilities that transformers gives it', async (title) => {
  const { folder, model, probabilities, reading } = subjects[title];
  if (reading) expect(reading).toMatchObject({ faults: [] });
  if (model.kind === 'classifier') {
    for (const own of [model, await load(folder)]) {
      const found = (await own.predict(MARKED)).flatMap(({ scores }) =>
        own.labels.map((label) => scores[label]),
      );
      expect(largestGap(found, probabilities.flat(2))).toBeLessThan(1e-4);
    }
  } else if (reading) {
    const withoutCrf = newFolder();
    cpSync(folder, withoutCrf, { recursive: true });
    await expectTags(asForeign(withoutCrf), probabilities);
  } else await expectTags(folder, probabilities);
});

describe.each(withHeads(FAMILIES))('a trained %s', (name) => {
  const isTagger = name.includes('tagger');
  const [data, unseen] = [dataFor(name, 16, 1), dataFor(name, 24, 2)];
  const trained = () => subjects[`${name} from bare`];

  test('has learned its task, and takes more labels', async () => {
    expect(await f1Of(trained().model, unseen)).toBeGreaterThan(0.9);
    const { model, reading } = subjects[`${name} with more labels`];
    expect(model.labels).toEqual([...trained().model.labels, isTagger ? 'Cue' : 'maybe']);
    // Each marker is one token.
    if (!isTagger) expect(reading.ids[0]).toHaveLength(4);
  });

  const FIT = { epochs: 1, batchSize: 8, learningRate: 1e-3, earlyStopping: false };
  test.each([
    ['auto', { hints: [isTagger ? { phrase: 'rain', label: 'PER' } : { phrase: 'since', label: '1' }] }],
    ['teacher-student', { method: { name: 'teacher-student', ...FIT, threshold: 0 } }],
    isTagger
      ? ['ptst', { method: { name: 'ptst', ...FIT } }]
      : ['prototypes', { method: { name: 'prototypes', ...FIT } }],
  ])('is changed by %s', async (method, options) => {
    const output = newFolder();
    await adapt({ model: trained().folder, data: textsOf(data), output, ...options });
    const [before, after] = [await weightsIn(trained().folder), await weightsIn(output)];
    const changed = method === 'prototypes' ? 'head.output.weight' : 'layers.2.contract.weight';
    expect(largestGap(before[changed], after[changed])).toBeGreaterThan(0);
  });

  test('gives the same answers in int8', async () => {
    const model = await load(trained().folder, { precision: 'int8' });
    expectSame(await model.predict(unseen), await trained().model.predict(unseen), 0.02);
  });

  test('is exported as an ensemble, in fp32 and int8, whatever the padding', async () => {
    const ensemble = [{}, { seed: 1, learningRate: 2e-3 }];
    const method = { name: 'teacher-student', ...FIT, threshold: 0, frozenLayers: 1, ensemble };
    const { model: source } = await adapt({ model: trained().folder, data: textsOf(data), method });
    const expected = await source.predict(unseen);
    for (const int8 of [false, true]) {
      const model = await load(await exported(source, { int8 }));
      const found = await model.predict(unseen);
      expectSame(found, expected, int8 ? 0.02 : 1e-4);
      expect(scoresOf(found)).not.toEqual(scoresOf(expected));
      const alone = [];
      for (const [id, input] of unseen.entries())
        alone.push(await model.predict({ ...input, id: String(id) }));
      expectSame(alone, found, 1e-6);
      await model.dispose();
    }
  });
});
