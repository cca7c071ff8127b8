import { join } from 'node:path';
import { entitiesOf, failure, folderOf, read, SAVED_FORMS, warningsOf } from './support.js';

const TEXT = '😀 Rain.\nZoë left New\nYork on Monday or Friday week.\n';
const ANN = [
  'T1\tPER 8 11\tZoë',
  'T2\tLOC 17 20;21 25\tNew York',
  'T3\tDay 29 35;46 50\tMonday week',
  'R1\tLeft Arg1:T1 Arg2:T2\t',
  'A1\tNegation T1',
  '#1\tAnnotatorNotes T1\tA name',
  '',
].join('\n');
const ENTITIES = [
  ['PER', 'Zoë'],
  ['LOC', 'New\nYork'],
  ['Day', 'Monday or Friday week'],
];
const shifted = (by) => ANN.replace(/(?<=^T.*[ ;])\d+/gm, (offset) => String(by(Number(offset))));

test('a folder gives each text with its entities, without the files of the tool', async () => {
  const folder = folderOf({
    'a.txt': TEXT,
    'a.ann': ANN,
    'b.txt': 'Fog.',
    'b.ann': '',
    'c.txt': 'Sun.',
    'annotation.conf': '[entities]',
  });
  const [a, b, c, ...others] = await read(folder);
  expect([a.id, entitiesOf(a), b.spans, c.spans, others]).toEqual(['a.txt', ENTITIES, [], undefined, []]);
  expect(a.spans.map(({ fragments }) => fragments?.length)).toEqual([undefined, undefined, 2]);
  for (const path of ['a.ann', 'a.txt', 'a.*']) {
    expect((await read(join(folder, path))).map(entitiesOf)).toEqual([ENTITIES]);
    expect(await warningsOf(join(folder, path))).toEqual([]);
  }
});

test.each([
  ...Object.entries(SAVED_FORMS).map(([name, change]) => [`annotations with ${name}`, TEXT, change(ANN)]),
  ['CRLF, counted as one', SAVED_FORMS.CRLF(TEXT), ANN],
  ['CRLF, counted as two', SAVED_FORMS.CRLF(TEXT), shifted((offset) => offset + (offset > 20 ? 2 : 1))],
  ['a byte-order mark, counted', `\uFEFF${TEXT}`, shifted((offset) => offset + 1)],
  ['a byte-order mark, not counted', `\uFEFF${TEXT}`, ANN],
  ['an emoji, counted as two', TEXT, shifted((offset) => offset + 1)],
])('%s give the same entities', async (_, text, ann) => {
  const [document] = await read(folderOf({ 'a.txt': text, 'a.ann': ann }));
  expect(entitiesOf(document).map(([label, words]) => [label, words.replace('\r', '')])).toEqual(ENTITIES);
});

test('entities whose text is elsewhere are an error', () =>
  expect(read(folderOf({ 'a.txt': `Oh. ${TEXT}`, 'a.ann': ANN }))).rejects.toMatchObject(
    failure('INPUT_INVALID', /a\.ann:1: The entity T1 quotes other text/),
  ));

test.each([
  ['T9\tPER 8 999\tsecret', /T9.*past the end/],
  ['T9\tPER 8 8\t', /T9 is empty/],
  ['T9\tPER eight\tsecret', /not a brat annotation/],
])('%j is an error with its line, unless labels are ignored', async (line, pattern) => {
  const folder = folderOf({ 'a.txt': TEXT, 'a.ann': `${ANN}${line}\n` });
  await expect(read(folder)).rejects.toMatchObject({ ...failure('INPUT_INVALID', pattern), line: 7 });
  expect(await read(folder, { ignoreLabels: true })).toMatchObject([{ text: TEXT }]);
});

test('annotations with no text are an error', () =>
  expect(read(folderOf({ 'a.ann': ANN }))).rejects.toMatchObject(failure('FORMAT_UNCLEAR', /DOC\.txt/)));
