// Seeded properties of units, through each family's real tokenizer.
import fc from 'fast-check';
import { readModel } from '../../dist/pretrained/index.js';
import { TokenizerThread } from '../../dist/pipeline/tokenizer-thread.js';
import { TOKENIZERS } from '../pretrained/support.js';
import { tinyModel } from '../support/models.js';

const PARTS = [
  'Monday',
  'rain',
  'xyz',
  '42',
  ',',
  '-',
  ' ',
  ' ',
  '  ',
  '\n',
  '\t',
  '🌧',
  '👍🏽',
  'ï',
  'e\u0301',
  '漢',
  'İ',
  '</s>',
  '[SEP]',
  '\u1112\u1161\u11AB',
  'ｶﾞ',
  '½',
  '\u00A0',
];
const texts = fc.sample(fc.string({ unit: fc.constantFrom(...PARTS), maxLength: 25 }), {
  seed: 1,
  numRuns: 200,
});
const squeezed = (text) => text.replace(/\s/g, '');

describe.each(TOKENIZERS)('under %s', (name) => {
  let tokenizer;
  beforeAll(async () => (tokenizer = new TokenizerThread((await readModel(tinyModel(name))).tokenizer)));
  afterAll(() => tokenizer.release());

  /** For each segment, each unit's text and the id of the token that the head reads. */
  async function unitsOf(segments, units, maxTokens = 1000) {
    const found = await tokenizer.tokenize({ segments, units, maxTokens });
    expect(Math.max(...found.tokenCounts)).toBeLessThanOrEqual(maxTokens);
    let [sequence, unit, token] = [0, 0, 0];
    return segments.map(({ text }, segment) => {
      const own = [];
      for (let window = 0; window < found.sequenceCounts[segment]; window++) {
        for (const end = unit + found.unitCounts[sequence]; unit < end; unit++)
          own.push([
            text.slice(found.unitStarts[unit], found.unitEnds[unit]),
            found.tokens[token + found.unitRows[unit]],
          ]);
        token += found.tokenCounts[sequence++];
      }
      return own;
    });
  }
  const segments = texts.map((text) => ({ text }));

  describe.each(['words', 'pieces'])('%s', (kind) => {
    test('cover all but white space, once, in whole characters', async () => {
      const found = (await unitsOf(segments, kind)).map((units) => units.map(([text]) => text));
      expect(found.map((units) => squeezed(units.join('')))).toEqual(texts.map(squeezed));
      expect(found.flat().filter((text) => !text.isWellFormed() || /^$|^\s|\s$/.test(text))).toEqual([]);
    });

    test('are the same in windows, and with CRLF', async () => {
      const whole = await unitsOf(segments, kind);
      for (const maxTokens of [3, 10]) expect(await unitsOf(segments, kind, maxTokens)).toEqual(whole);
      expect(
        await unitsOf(
          texts.map((text) => ({ text: text.replaceAll('\n', '\r\n') })),
          kind,
        ),
      ).toEqual(whole);
    });
  });

  test('words that the input fixes are the units', async () => {
    const word = fc.string({
      unit: fc.constantFrom(...PARTS.filter((part) => part.trim())),
      minLength: 1,
      maxLength: 3,
    });
    const sentences = fc.sample(fc.array(word, { minLength: 1 }), { seed: 1, numRuns: 100 });
    const fixed = sentences.map((words) => {
      const text = words.join(' ');
      return {
        text,
        words: Array.from(text.matchAll(/\S+/g), ({ 0: own, index }) => ({
          start: index,
          end: index + own.length,
        })),
      };
    });
    expect((await unitsOf(fixed, 'words')).map((units) => units.map(([text]) => text))).toEqual(sentences);
  });
});
