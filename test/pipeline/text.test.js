// Seeded properties of sentences and phrases. test/formats/offsets.test.js has those of offsets.
import fc from 'fast-check';
import { Phrases } from '../../dist/text/phrases.js';
import { splitSentences } from '../../dist/text/sentences.js';

fc.configureGlobal({ seed: 1, numRuns: 300 });

const PARTS = [
  'rain',
  'Dr',
  'U.S',
  'No',
  '5',
  '.',
  '...',
  '?!',
  '。',
  '"',
  ')',
  ' ',
  ' ',
  '\n',
  '\n\n',
  '\t',
  '🌧',
  'é',
];
const texts = fc.string({ unit: fc.constantFrom(...PARTS), maxLength: 30 });
const sentencesOf = (text) => Array.from(splitSentences(text), ({ start, end }) => text.slice(start, end));
const squeezed = (text) => text.replace(/\s/g, '');

describe('sentences', () => {
  test('are trimmed, in order, and cover all but white space', () =>
    fc.assert(
      fc.property(texts, (text) => {
        const found = sentencesOf(text);
        expect(found.filter((each) => !each || each !== each.trim())).toEqual([]);
        expect(squeezed(found.join(''))).toBe(squeezed(text));
      }),
    ));

  test.each(['\r\n', '\r'])('are the same with %j for LF', (lineEnd) =>
    fc.assert(
      fc.property(texts, (text) => {
        const saved = (each) => each.replaceAll('\n', lineEnd);
        expect(sentencesOf(saved(text))).toEqual(sentencesOf(text).map(saved));
      }),
    ),
  );

  test.each([
    [['Dr. Lee met J. Smith in the U.S. on Jan. 5.', 'It rained.']],
    [['It cost 3.5 million (see No. 7).', '"Why?"', 'No.', 'Nobody knew']],
    [['A line\nthat wraps.', '雨です。', '晴れ']],
  ])('%j', (expected) => expect(sentencesOf(expected.join(' '))).toEqual(expected));

  test.each(['rain ', '🌧', '.'])('of endless %j are bounded, and split no character', (unit) => {
    const text = `a${unit.repeat(50_000)}`;
    const found = sentencesOf(text);
    expect(found.every((each) => each.length <= 20_000 && each.isWellFormed())).toBe(true);
    expect(squeezed(found.join('')) === squeezed(text)).toBe(true);
  });
});

test('phrases are found as a search through the words finds them: leftmost, then longest', () => {
  const words = (maxLength) =>
    fc.array(fc.constantFrom('a', 'b', 'ab', 'é', '7'), { minLength: 1, maxLength });
  fc.assert(
    fc.property(
      fc.array(words(3), { maxLength: 5 }),
      words(12),
      fc.constantFrom(' ', '\r\n  '),
      (list, text, gap) => {
        const phrases = new Phrases();
        for (const phrase of list) phrases.add(phrase.join(' '), phrase.join(' '));
        const expected = [];
        for (let at = 0; at < text.length; at++) {
          const matching = list.filter((phrase) =>
            phrase.every((word, offset) => text[at + offset] === word),
          );
          const [longest] = matching.sort((a, b) => b.length - a.length);
          if (!longest) continue;
          const start = text.slice(0, at).reduce((sum, word) => sum + word.length + gap.length, 0);
          expected.push({ start, end: start + longest.join(gap).length, value: longest.join(' ') });
          at += longest.length - 1;
        }
        expect([...phrases.find(text.join(gap).toUpperCase())]).toEqual(expected);
      },
    ),
  );
});
