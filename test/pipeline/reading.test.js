// What a model reads of typeset and of unspaced text, through each family's real tokenizer.
import fc from 'fast-check';
import { readModel } from '../../dist/pretrained/index.js';
import { TokenizerThread } from '../../dist/pipeline/tokenizer-thread.js';
import { TOKENIZERS } from '../pretrained/support.js';
import { tinyModel } from '../support/models.js';
import { firstDigests } from './first-cuts.js';

const sample = (arbitrary) => fc.sample(arbitrary, { seed: 1, numRuns: 150 });

/** A word, and the ways in which files have it. */
const SPELLINGS = [
  ['Monday', 'Mon\u00ADday', 'Mon\u00AD\nday', 'Mo-\nnday', 'Mo\u2010 \r\n  nday', 'Mon\u200Bday'],
  ['office', 'oﬃce', 'ofﬁce', 'oﬃ-\nce'],
  ['café', 'cafe\u0301'],
  ['rain'],
  ['🌧'],
];
const typeset = sample(
  fc.array(
    fc.tuple(
      fc.constantFrom(...SPELLINGS.flatMap((all) => all.map((saved) => ({ clean: all[0], saved })))),
      fc.constantFrom(' ', '\n', '\r\n', ' \n  '),
    ),
    { minLength: 1 },
  ),
).map((parts) => ({
  words: parts.map(([{ saved }]) => saved),
  clean: parts.map(([{ clean }]) => clean).join(' '),
  saved: parts
    .map(([{ saved }, gap]) => saved + gap)
    .join('')
    .trim(),
}));

const wordsOf = (text) =>
  Array.from(text.matchAll(/\S+/g), ({ 0: own, index }) => ({ start: index, end: index + own.length }));

describe.each(TOKENIZERS)('under %s', (name) => {
  let tokenizer;
  beforeAll(async () => (tokenizer = new TokenizerThread((await readModel(tinyModel(name))).tokenizer)));
  afterAll(() => tokenizer.release());

  async function read(segment, options) {
    const found = await tokenizer.tokenize({
      segments: [segment],
      maxTokens: 512,
      cuts: 2,
      units: 'words',
      ...options,
    });
    const units = Array.from(found.unitStarts, (start, unit) =>
      segment.text.slice(start, found.unitEnds[unit]),
    );
    return { tokens: [...found.tokens], rows: [...found.unitRows], counts: [...found.tokenCounts], units };
  }

  test('typeset text has the tokens of clean text, and its units are its own words', async () => {
    for (const { words, clean, saved } of typeset)
      expect(await read({ text: saved })).toEqual({
        ...(await read({ text: clean }, { cuts: 1 })),
        units: words,
      });
  });

  test('pieces of typeset text hold each of its letters once', async () => {
    const letters = (text) => text.replace(/[^\p{L}\p{M}]/gu, '');
    for (const { saved } of typeset)
      expect(letters((await read({ text: saved }, { units: 'pieces' })).units.join(''))).toBe(letters(saved));
  });

  test('given words stay the units', async () => {
    const text = 'oﬃce,rain Mon\u00ADday cafe\u0301 x';
    expect((await read({ text, words: wordsOf(text) })).units).toEqual(text.split(' '));
  });

  test.each([
    ['Ann-\nrain', ['Ann', '-', 'rain']],
    ['rain-\nXyz', ['rain', '-', 'Xyz']],
  ])('a hyphen that is the word’s own stays: %j', async (text, units) =>
    expect(await read({ text })).toEqual({ ...(await read({ text: units.join('') })), units }),
  );

  test('a classifier’s target stays in view after typeset text', async () => {
    const around = async (word) => {
      const before = `${word} `.repeat(50);
      const segment = {
        text: `${before}Ann${' rain'.repeat(50)}`,
        focus: { start: before.length, end: before.length + 3 },
      };
      return (await read(segment, { units: undefined, maxTokens: 12 })).tokens;
    };
    expect(await around('Mon\u00ADday')).toEqual(await around('Monday'));
  });

  test.each([
    ['Chinese', '李娜 2019 年 在 成都 见 了 IBM 的 人 。'],
    ['Japanese', '佐藤 さん は 「 コーヒー 」 を ロンドン で 飲み ました 。'],
    ['Thai', 'สมศรี ไป เชียงใหม่ เมื่อวาน'],
  ])('respaced %s reads the same, spaced or not', async (_, text) => {
    const squeezed = ({ units, ...rest }) => ({
      ...rest,
      units: units.map((unit) => unit.replaceAll(' ', '')),
    });
    const unspaced = text.replaceAll(' ', '');
    const byCharacter = text.match(/IBM|\S\p{M}*/gu).join(' ');
    for (const units of ['words', 'pieces']) {
      const expected = await read({ text: unspaced }, { units, respaced: true });
      expect(expected.units.join('')).toBe(unspaced);
      for (const spaced of [text, byCharacter])
        expect(
          squeezed(await read({ text: spaced, words: wordsOf(spaced) }, { units, respaced: true })),
        ).toEqual(expected);
    }
    const classifier = { units: undefined, respaced: true };
    expect(await read({ text }, classifier)).toEqual(await read({ text: unspaced }, { units: undefined }));
  });

  test('a tagger’s windows have 128 pieces, and a classifier’s all that the model takes', async () => {
    const text = 'the rain '.repeat(400).trim();
    const { counts, units } = await read({ text });
    expect([new Set(counts), units]).toEqual([new Set([130]), text.split(' ')]);
    expect((await read({ text }, { units: undefined })).counts).toEqual([512, 512]);
  });
});

// Stopped runs depend on these, which a build from before `cuts` 2 printed.
test('under cuts 1, sentences, tokens, units, windows, samples and phrases never change', async () =>
  expect(await firstDigests()).toEqual({
    phrases: '07f0b28e2b242a7a',
    cues: '850cdcbb2d1df618',
    roberta: 'a2027211120f988c',
    'xlm-roberta': '17b63b1b90a230f4',
    bert: 'bba17764f6bb5824',
  }));
