// Seeded properties of sentences and phrases. test/formats/offsets.test.js has those of offsets.
import fc from 'fast-check';
import { cueFor as cueIn } from '../../dist/tasks/classification/cues.js';
import { Hints } from '../../dist/tasks/hints.js';
import { Phrases } from '../../dist/text/phrases.js';
import { Sweep } from '../../dist/text/ranges.js';
import { Rewritten } from '../../dist/text/rewritten.js';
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
  '-\n',
  '\u2028',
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

const matchesOf = (list, text) => {
  const phrases = new Phrases();
  for (const phrase of list) phrases.add(phrase, phrase);
  return Array.from(phrases.find(text), ({ start, end }) => text.slice(start, end));
};

test.each([
  ['izmir', 'İzmir'],
  ['DIYARBAKIR', 'Diyarbakır'],
  ['Strasse', 'STRAẞE'],
  ['meißen', 'MEISSEN'],
  ['οδός', 'ΟΔΌΣ'],
  ['Suffolk office', 'Suﬀolk oﬃce'],
  ['ﬁfe', 'Fife'],
  ['NHK', 'ＮＨＫ'],
  ['Tobermory', 'Tober\u00ADmory'],
  ['Tober\u00ADmory', 'Tobermory'],
  ['Tobermory', 'Tober\u00AD\r\nmory'],
  ['Tobermory Bay', 'Tober-\n  mory Bay'],
  ['well-known', 'well-\nknown'],
  ['well-known', 'well\u2011known'],
  ['成都', '成 都'],
  ['コーヒー 豆', 'コーヒー豆'],
  ['ວຽງ ຈັນ', 'ວຽງຈັນ'],
])('the phrase %j matches %j, at its own offsets', (phrase, found) =>
  expect(matchesOf([phrase], `İß ﬃ a\u00ADb c-\nd 🌧 ${found}, ß`)).toEqual([found]),
);

test('a phrase matches no half of a word with a soft hyphen, and accents still count', () =>
  expect(matchesOf(['mory', 'Tober', 'resume'], 'Tober\u00ADmory résumé')).toEqual([]));

test('phrases that share a long start or end are found, also when added after a search', () => {
  const run = 'a '.repeat(20_000);
  const phrases = new Phrases();
  phrases.add(`${run}b`, 'last');
  const text = `c ${run}${run}${run}b`;
  expect([...phrases.find(text)]).toEqual([{ start: 2 + 2 * run.length, end: text.length, value: 'last' }]);
  phrases.add(`c ${run}`, 'first');
  expect(Array.from(phrases.find(text), ({ value }) => value)).toEqual(['first', 'last']);
});

test('a word of ten million letters is passed over', () =>
  expect(matchesOf(['雨'], `${'é'.repeat(1e7)}雨`)).toEqual(['雨']));

test('edits keep each character that they leave at its place, there and back', () =>
  fc.assert(
    fc.property(fc.stringMatching(/^[abcXY]{0,20}$/), (text) => {
      const edited = new Rewritten(text)
        .replacing(/a+/g, () => '')
        .replacing(/(?=[XY])/g, () => ' ')
        .replacing(/bc?/g, () => 'ddd');
      const placesIn = (own) =>
        Array.from(own.matchAll(/[XY]/g), ({ index }) => ({ start: index, end: index + 1 }));
      expect(placesIn(edited.text).map((place) => edited.toOriginal(place))).toEqual(placesIn(text));
      expect(placesIn(text).map((place) => edited.fromOriginal(place))).toEqual(placesIn(edited.text));
    }),
  ));

test('a sweep hands out what a filter does, in any order of asking', () => {
  const ranges = fc.array(
    fc
      .tuple(fc.nat(40), fc.integer({ min: 1, max: 12 }))
      .map(([start, length]) => ({ start, end: start + length })),
  );
  fc.assert(
    fc.property(ranges, ranges, (items, asked) => {
      const sweep = new Sweep(items);
      for (const range of [...asked, ...asked.toSorted((a, b) => a.start - b.start)])
        expect(sweep.touching(range)).toEqual(
          items.filter(({ start, end }) => end > range.start && start < range.end),
        );
    }),
  );
});

test('the nearest cue decides, however many there are', () => {
  const list = Object.entries({ no: '1', has: '-1', 无: '1', 有: '-1' }).map(([phrase, label]) => ({
    phrase,
    label,
    origin: {},
  }));
  const hints = new Hints(list, ['1', '-1']);
  const cueFor = (before, after = '') =>
    cueIn(hints, { text: `${before}@${after}`, focus: { start: before.length, end: before.length + 1 } })
      ?.labels[0];
  const many = 'no rain '.repeat(20_000);
  expect(cueFor(`${many}has a `, ` and a ${many}`)).toBe('-1');
  expect(cueFor('has a bad ', ` ${many}`)).toBe('1');
  expect(cueFor(`${many}. `)).toBeUndefined();
  expect(cueFor('无咳嗽但有些')).toBe('-1');
});
