import { EntityCollector, hasSuffixes, outsideOf, parseTag, parseTags } from '../../dist/formats/tags.js';

function entities(tags) {
  const collector = new EntityCollector();
  tags.forEach((tag, word) => collector.add({ start: word, end: word + 1 }, tag));
  return collector.spans.map(({ start, end, label }) => `${label} ${start}-${end}`);
}

test.each([
  ['PER-B PER-I O LOC-B LOC-B', ['PER 0-2', 'LOC 3-4', 'LOC 4-5']],
  ['PER_B PER_I O', ['PER 0-2']],
  ['PER-B PER-E PER-S', ['PER 0-2', 'PER 2-3']],
  ['Person-B Person-I O Hepatitis-B-B', ['Person 0-2', 'Hepatitis-B 3-4']],
  ['L-B L-I O PER-B', ['L 0-2', 'PER 3-4']],
  ['B-Vitamin-B I-Vitamin-B B-Vitamin-I', ['Vitamin-B 0-2', 'Vitamin-I 2-3']],
  ['Hepatitis-B O Hepatitis-E', ['Hepatitis-B 0-1', 'Hepatitis-E 2-3']],
  ['HLA-B HLA-A', ['HLA-B 0-1', 'HLA-A 1-2']],
])('the set %s is read as a whole', (tags, expected) => {
  expect(entities(parseTags(tags.split(' ')))).toEqual(expected);
});

test('a tag alone has a suffix only after a type in capitals', () => {
  const tags = ['PER-B', 'PER-I', 'Hepatitis-B', 'B-HLA-B', 'I-HLA-B'];
  expect(entities(tags.map((tag) => parseTag(tag)))).toEqual(['PER 0-2', 'Hepatitis-B 2-3', 'HLA-B 3-5']);
  expect(hasSuffixes(['O'])).toBe(false);
});

test.each([
  ['B-PER O X [CLS]', 'O'],
  ['B-PER I-PER X [CLS] [SEP] PAD', 'X'],
  ['B-NOUN I-NOUN B-X', null],
  ['B M E S', null],
  ['0 PER LOC', '0'],
  ['NOUN VERB X', null],
  ['0 1 2', undefined],
  ['X PER', undefined],
])('the outside of %s is %s', (tags, outside) => {
  expect(outsideOf(tags.split(' '))).toBe(outside);
});
