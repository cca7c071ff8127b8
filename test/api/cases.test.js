// Inputs that broke other tools, each of its whole kind, from the public API.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { evaluate, score } from '../../dist/index.js';
import { acclimate, jsonLines } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { bioTags, placesOf, sentence, tagged } from '../support/toy.js';
import {
  adapt,
  changedModel,
  failure,
  fileOf,
  folderOf,
  load,
  newFolder,
  readJson,
  toyTagger,
  withValues,
} from './support.js';

const FAMILIES = ['roberta', 'xlm-roberta', 'bert', 'distilbert'];
const QUICK = { name: 'ptst', epochs: 1 };
const relabelled = (labels) =>
  changedModel('bert-tagger', { 'config.json': { id2label: { ...labels }, label2id: null } });
const anaforaXml = (spans) =>
  `<data><annotations>${spans.map(({ start, end, label }, id) => `<entity><id>e${id}</id><span>${start},${end}</span><type>${label}</type></entity>`).join('')}</annotations></data>`;

let model;
/** For each family, a model that tags every unit B-PER, so that its spans are the units. */
const everyWord = {};
beforeAll(async () => {
  ({ model } = await toyTagger({ data: [...tagged(96), ...tagged(16, 1, { clauses: 12 })] }));
  for (const family of FAMILIES) {
    const folder = await withValues(`${family}-tagger`, 'head.output.bias', [0, 100]);
    everyWord[family] = await load(folder, { units: 'words', scheme: 'bio' });
  }
});

describe('a sentence of more than 512 pieces', () => {
  test('has its entities found to the end, once each', async () => {
    const [long] = tagged(1, 7, { clauses: 100 });
    expect(long.text.split(' ').length).toBeGreaterThan(512);
    expect(placesOf(await model.predict(long.text))).toEqual(long.spans);
  });

  test.each(FAMILIES)(
    'loses and repeats no word under %s, nor a word that is longer than the model',
    async (family) => {
      const words = Array.from({ length: 300 }, (_, index) =>
        index === 150 ? 'x'.repeat(90) : `w${'x'.repeat(index % 7)}`,
      );
      const { spans } = await everyWord[family].predict(words.join(' '));
      expect(spans.map(({ text }) => text)).toEqual(words);
    },
  );

  test('keeps a classifier’s target in view', async () => {
    const classifier = await load(tinyModel('roberta-classifier-vocab-only'));
    const filler = 'the rain is on '.repeat(200);
    const [one, other, far] = await classifier.predict([
      `${filler}no <e> Ann </e>`,
      `${filler}no <e> June </e>`,
      `not ${filler}no <e> Ann </e>`,
    ]);
    expect(other.score).not.toBe(one.score);
    expect(far.score).toBe(one.score);
  });
});

test.each(FAMILIES)('a name split into pieces is one span under a word-level %s', async (family) => {
  const { spans } = await everyWord[family].predict('Kwabena met Oyelaran, in Ouagadougou');
  expect(spans.map(({ text }) => text)).toEqual(['Kwabena', 'met', 'Oyelaran', ',', 'in', 'Ouagadougou']);
});

test.each(['bio', 'bioes'])(
  'under %s, an entity with a sentence end inside is learned and found whole, and two that meet at one stay apart',
  async (scheme) => {
    const entities = { PER: ['Ann. June', 'Ann! June', 'Ann。June'], 'Day-Of-Week': ['Monday', 'Friday'] };
    const days = [
      [0, 6],
      [8, 14],
    ].map(([start, end]) => ({ start, end, label: 'Day-Of-Week' }));
    const meeting = { text: 'Monday. Friday is the rain.', spans: days };
    const data = [...tagged(256, 0, { entities }), ...Array(16).fill(meeting)];
    const { model: learned, report } = await toyTagger({ data, scheme, epochs: 12 });
    const gold = [...tagged(24, 1, { entities }), meeting];
    const found = await learned.predict(gold.map(({ text }) => text));
    expect(found.map(placesOf)).toEqual(gold.map(({ spans }) => spans));
    expect(report.warnings.join()).not.toMatch(/cannot be tagged/);
  },
);

test('names on lines of their own are apart, and a name over a wrap or a hyphen is whole', async () => {
  const found = async (text) => (await model.predict(text)).spans.map((span) => span.text);
  expect(await found('the rain met Ann\nJune since Mo-\nnday.')).toEqual(['Ann\nJune', 'Mo-\nnday']);
  expect((await found('Ann\nJune\nAnn')).filter((text) => text.includes('\n'))).toEqual([]);
});

test('a sampled sentence is not cut again at its wraps', async () => {
  const wrapped =
    'the rain is on the rain and the rain is on. Ann\nJune met the rain and the rain is in the rain and\nthe rain is on.';
  const { report } = await adapt({ model, data: [wrapped], method: { ...QUICK, sampleTokens: 999 } });
  expect(report.corpus).toMatchObject({ sentences: 2, trainedSentences: 2 });
});

describe.each(FAMILIES)('an emoji, ï or a rare symbol before an entity, under %s,', (family) => {
  const RARE = [
    '🌧',
    '👩‍👩‍👧',
    '👍🏽',
    '🇳🇴',
    'naïve',
    'nai\u0308ve',
    'İ',
    'ß',
    'ﬁ',
    '½',
    '…',
    '𝒜',
    '漢字',
    'עברית',
    '\u00A0',
    '\u200B',
    '\uFEFF',
    '\u00AD',
    '\0',
    '\uD83C',
    '\uFFFD',
    '\r\n',
    '\r',
    '\t',
    ' ',
    '</s>',
    '[SEP]',
  ];

  test('does not move it', async () => {
    const prefixes = fc.sample(fc.string({ unit: fc.constantFrom(...RARE), maxLength: 6 }), {
      seed: 1,
      numRuns: 150,
    });
    const texts = [...RARE, ...prefixes].map((prefix) => `${prefix} Ann`);
    for (const [index, { spans }] of (await everyWord[family].predict(texts)).entries()) {
      const text = texts[index];
      expect([text, spans.at(-1)]).toMatchObject([
        text,
        { start: text.length - 3, end: text.length, text: 'Ann' },
      ]);
      expect(
        spans.filter((span, at) => span.start < (spans[at - 1]?.end ?? 0) || span.start >= span.end),
      ).toEqual([]);
      if (text.isWellFormed()) expect(spans.filter((span) => !span.text.isWellFormed())).toEqual([]);
    }
  });
});

test.each(['\r\n', '\r'])('Anafora gold on text with %j for LF gives the same score', async (lineEnd) => {
  const lines = tagged(6, 3);
  let offset = 0;
  const spans = lines.flatMap(({ text, spans: own }) => {
    const first = (offset += text.length + 1) - text.length - 1;
    return own.map(({ start, end, label }) => ({ start: first + start, end: first + end, label }));
  });
  const data = folderOf({
    'a/a': lines.map(({ text }) => text).join(lineEnd),
    'a/a.TimeNorm.gold.completed.xml': anaforaXml(spans),
  });
  expect(await evaluate({ model, data })).toMatchObject({ f1: 1, documents: 1 });
});

describe('a gold span past the end of its text is an error', () => {
  const spans = [{ start: 4, end: 99, label: 'PER' }];
  test('in Anafora, with the file and the entity', async () => {
    const data = folderOf({ 'a/a': 'the Ann', 'a/a.TimeNorm.gold.completed.xml': anaforaXml(spans) });
    await expect(evaluate({ model, data })).rejects.toMatchObject(
      failure('INPUT_INVALID', /gold\.completed\.xml.*e0/),
    );
  });

  test('in JSON Lines, with the file and the line', async () => {
    const file = fileOf('gold.jsonl', jsonLines([...tagged(1), { text: 'the Ann', spans }]));
    await expect(adapt({ model, data: ['Ann'], dev: file, method: QUICK })).rejects.toMatchObject({
      code: 'INPUT_INVALID',
      file,
      line: 2,
    });
  });

  test('in an array', () =>
    expect(evaluate({ model, data: [{ text: 'the Ann', spans }] })).rejects.toMatchObject({
      code: 'INPUT_INVALID',
    }));
});

test('< and & in what is written to XML read back the same', async () => {
  const folder = relabelled(['O', 'B-R&D', 'I-R&D', 'B-<a>', 'I-<a>']);
  const cwd = folderOf({ 'in/a&b.txt': 'R&D is <on> ]]> the "rain" since Monday' });
  for (const [format, output] of [
    ['anafora', 'xml'],
    ['jsonl', 'gold.jsonl'],
  ])
    await acclimate(['predict', folder, 'in', '--format', format, '-o', output], { cwd });
  const { f1, byLabel } = await score({ predictions: join(cwd, 'xml'), gold: join(cwd, 'gold.jsonl') });
  expect(f1).toBe(1);
  expect(Object.keys(byLabel).join()).toMatch(/R&D|<a>/);
});

test('a label with hyphens keeps them all', async () => {
  expect((await load(tinyModel('bert-tagger'))).labels).toEqual(['PER', 'Day-Of-Week']);
  expect((await model.predict('the rain on Monday.')).spans).toMatchObject([{ label: 'Day-Of-Week' }]);
});

test('tags with no prefix keep their first letter, and each unit is its own span', async () => {
  const labels = ['VERB', 'INTJ', 'SYM', 'BIAS', 'EX'];
  const tagger = await load(relabelled(labels));
  expect(tagger.labels).toEqual(labels);
  const { spans } = await tagger.predict('rain rain rain rain rain rain');
  expect(spans.map(({ text }) => text)).toEqual(Array(6).fill('rain'));
  const sentences = await tagger.predict('rain. . . . rain');
  expect(sentences.spans.map(({ text }) => text)).toEqual(['rain', '.', '.', '.', '.', 'rain']);
});

test('gold that opens entities with I- (IOB1) has the same entities as in BIO', async () => {
  const gold = [...tagged(8, 2), sentence(['the', ['Monday', 'Day-Of-Week'], ['Friday', 'Day-Of-Week']])];
  const conll = (spell) =>
    fileOf(
      'gold.conll',
      gold
        .map((each) =>
          bioTags(each)
            .map(([word, tag], at, all) => `${word} ${spell(tag, all[at - 1]?.[1] ?? 'O')}\n`)
            .join(''),
        )
        .join('\n'),
    );
  const iob1 = (tag, before) => (before.slice(2) === tag.slice(2) ? tag : tag.replace(/^B/, 'I'));
  const inBio = await evaluate({ model, data: conll((tag) => tag) });
  expect(inBio.byLabel.PER.gold + inBio.byLabel['Day-Of-Week'].gold).toBe(18);
  expect(await evaluate({ model, data: conll(iob1) })).toEqual(inBio);
});

test('a checkpoint with LayerNorm.gamma and beta predicts the same, and a missing weight is an error', async () => {
  const [old, modern] = await Promise.all(
    ['bert-tagger-gamma-beta', 'bert-tagger'].map((name) => load(tinyModel(name))),
  );
  expect(await old.predict(tagged(3))).toEqual(await modern.predict(tagged(3)));
  const bytes = readFileSync(join(tinyModel('bert-tagger-gamma-beta'), 'model.safetensors'), 'latin1');
  const folder = changedModel('bert-tagger-gamma-beta', {
    'model.safetensors': Buffer.from(bytes.replace('Norm.gamma', 'Norm.gemma'), 'latin1'),
  });
  await expect(load(folder)).rejects.toMatchObject(failure('MODEL_CORRUPT', /LayerNorm/));
});

// test/pretrained/tokenizer.test.js and saved.test.js hold the ids of these two rows against transformers'.
test('vocab.json with merges.txt loads, and a space before an added token survives saving', async () => {
  const source = await load(tinyModel('roberta-classifier-vocab-only'));
  const folder = newFolder();
  await source.save(folder);
  const texts = ['no <e> rain </e>', 'no<e>rain</e>', 'no  <e> rain </e> '];
  expect(await (await load(folder)).predict(texts)).toEqual(await source.predict(texts));
  expect(readJson(folder, 'acclimate.json').markers).toEqual(['<e>', '</e>']);
});

describe('a sequence of one unit, or of none,', () => {
  const texts = ['', 'Ann', ' \n\t', '\u200B', 'Ann'];

  test.each(FAMILIES)('gives a result, or an empty one, under %s', async (family) => {
    const found = await everyWord[family].predict(texts.toSpliced(3, 1));
    expect(found.map(({ spans }) => spans.length)).toEqual([0, 1, 0, 1]);
    expect(await everyWord[family].predict([])).toEqual([]);
    expect(await everyWord[family].predict('')).toEqual({ id: '0', spans: [] });
  });

  test.each(['ptst', 'teacher-student'])('can be trained on and scored by %s', async (name) => {
    const gold = texts.map((text) => ({
      text,
      spans: text === 'Ann' ? [{ start: 0, end: 3, label: 'PER' }] : [],
    }));
    const { report } = await adapt({
      model: everyWord.bert,
      data: texts,
      dev: gold,
      test: gold,
      method: { name, epochs: 1, threshold: 0.1 },
    });
    expect(report.corpus).toMatchObject({ documents: 5, sentences: 2 });
    expect(report.test.adapted).toMatchObject({ f1: 1, documents: 5 });
  });

  test('has a class', async () => {
    const classifier = await load(tinyModel('bert-classifier'));
    expect(await classifier.predict('')).toMatchObject({ label: expect.stringMatching(/^-?1$/) });
  });
});

test('in a batch of mixed lengths, each sentence’s loss is as it is alone', async () => {
  const source = await load(tinyModel('roberta-tagger'));
  const texts = ['Ann', tagged(1, 1, { clauses: 3 })[0].text, 'no rain'];
  const method = { ...QUICK, dropout: false, learningRate: 0 };
  const lossOf = async (data) => (await adapt({ model: source, data, method })).report.epochs[0].loss;
  const alone = await Promise.all(texts.map((text) => lossOf([text])));
  expect(Math.min(...alone)).toBeGreaterThanOrEqual(0);
  expect(await lossOf(texts)).toBeCloseTo((alone[0] + alone[1] + alone[2]) / 3, 5);
});

describe('NaN in the weights or logits is an error, and no model is saved:', () => {
  test.each([
    ['roberta-tagger', 'head.output.bias', [NaN]],
    ['roberta-tagger', 'embeddings.word', [-Infinity]],
    ['distilbert-classifier', 'layers.0.key.weight', [NaN]],
    // Finite weights whose products are not.
    ['roberta-tagger', 'layers.2.output_norm.weight', Array(32).fill(3e38)],
    ['distilbert-classifier', 'layers.0.output_norm.weight', Array(32).fill(3e38)],
  ])('%s with a damaged %s', async (name, parameter, values) => {
    const damaged = await withValues(name, parameter, values);
    const output = newFolder();
    await expect(load(damaged).then((loaded) => loaded.predict('Ann met June.'))).rejects.toMatchObject({
      code: 'NOT_FINITE',
    });
    await expect(
      adapt({ model: damaged, data: ['Ann met June.'], method: 'teacher-student', output }),
    ).rejects.toMatchObject({ code: 'NOT_FINITE' });
    expect(existsSync(output)).toBe(false);
  });

  test.each([1, 5])('training that diverges in %d step(s)', async (epochs) => {
    const output = newFolder();
    const run = adapt({ model, data: tagged(4), method: { ...QUICK, epochs, learningRate: 1e38 }, output });
    await expect(run).rejects.toMatchObject(failure('NOT_FINITE', /learning rate/));
    expect(existsSync(output)).toBe(false);
  });
});
