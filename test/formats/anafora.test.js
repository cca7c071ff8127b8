import { join } from 'node:path';
import { anaforaFiles, anaforaXml, entitiesOf, failure, folderOf, read, warningsOf } from './support.js';

const TEXT = '😀 Rain\nfell in\nJune and July.';
const GOLD = [['15,19', 'Month-Of-Year']];
const JUNE = [['Month-Of-Year', 'June']];
const XML = 'd/d.TimeNorm.gold.completed.xml';

test.each([
  ['LF', TEXT],
  ['CRLF', TEXT.replaceAll('\n', '\r\n')],
])('gold falls on the same words with %s', async (_, text) => {
  const [document] = await read(folderOf(anaforaFiles('news/APW1.02', text, GOLD)));
  expect(document).toMatchObject({ id: 'news/APW1.02/APW1.02', text, origin: { format: 'anafora' } });
  expect(entitiesOf(document)).toEqual(JUNE);
});

test.each(['5,9', '6,10'])(
  'after a byte-order mark, the count that fits the words is taken (%s)',
  async (span) => {
    const folder = folderOf(anaforaFiles('d', '\uFEFFLate June rain', [[span, 'Month']]));
    expect(entitiesOf((await read(folder))[0])).toEqual([['Month', 'June']]);
    expect(await warningsOf(folder)).toEqual([]);
  },
);

test('a discontinuous span is one entity', async () => {
  const [{ spans }] = await read(folderOf(anaforaFiles('d', 'abcdefghij', [['1,3;6,8', 'X']])));
  expect(spans).toEqual([
    {
      start: 1,
      end: 8,
      label: 'X',
      fragments: [
        { start: 1, end: 3 },
        { start: 6, end: 8 },
      ],
    },
  ]);
});

test('no XML is no gold, and XML with no entity is gold', async () => {
  const documents = await read(folderOf({ 'a/a': TEXT, ...anaforaFiles('b', TEXT, []) }));
  expect(documents.map(({ spans }) => spans)).toEqual([undefined, []]);
});

test('properties and relations are not entities', async () => {
  const xml = anaforaXml(GOLD)
    .replace('</type>', '</type><properties><type>June</type></properties>')
    .replace('</annotations>', '<relation><id>r</id><type>Link</type></relation></annotations>');
  expect(entitiesOf((await read(folderOf({ 'd/d': TEXT, [XML]: xml })))[0])).toEqual(JUNE);
});

test('a document has one id by its folder, its text or its XML', async () => {
  const folder = folderOf(anaforaFiles('d', TEXT, GOLD));
  for (const paths of [['.'], ['d'], ['d/d'], [XML], ['d/d', XML]]) {
    const documents = await read({ paths: paths.map((path) => join(folder, path)) });
    expect(documents.map((document) => [document.id, entitiesOf(document)])).toEqual([['d/d', JUNE]]);
  }
});

test('of several XML files the gold one is read, and a tie is an error', async () => {
  const other = { 'd/d': TEXT, 'd/d.TimeNorm.ann.completed.xml': anaforaXml([]) };
  expect(entitiesOf((await read(folderOf({ ...other, [XML]: anaforaXml(GOLD) })))[0])).toEqual(JUNE);
  const tie = folderOf({ ...other, 'd/d.TimeNorm.bob.completed.xml': anaforaXml([]) });
  await expect(read(tie)).rejects.toMatchObject(failure('INPUT_INVALID', /2 XML files/));
});

test.each([
  [
    'a span past the end',
    anaforaXml([['15,99', 'X']]),
    failure('INPUT_INVALID', /:3: .*1@e@gold.*past the end/),
  ],
  ['a bad span', anaforaXml([['15-19', 'X']]), failure('INPUT_INVALID', /1@e@gold.*<span>/)],
  ['no type', anaforaXml([['1,2', '']]), failure('INPUT_INVALID', /<type>/)],
  ['its end cut off', anaforaXml(GOLD).slice(0, -20), failure('INPUT_INVALID', /not well formed/)],
  ['nothing in it', '', failure('INPUT_INVALID', /not Anafora/)],
  ['another root', '<TimeML/>', failure('INPUT_INVALID', /not Anafora/)],
  ['deep nesting', '<data>'.repeat(200), failure('LIMIT_EXCEEDED')],
])('XML with %s is an error, unless labels are ignored', async (_, xml, expected) => {
  const folder = folderOf({ 'd/d': TEXT, [XML]: xml });
  await expect(read(folder)).rejects.toMatchObject({ ...expected, file: join(folder, XML) });
  expect((await read(folder, { ignoreLabels: true }))[0]).not.toHaveProperty('spans');
});

test('XML with no text beside it is an error, unless it is asked for as text', async () => {
  const folder = folderOf({ [XML]: '<data/>' });
  await expect(read(folder)).rejects.toMatchObject(failure('FORMAT_UNCLEAR', /no text beside/));
  expect(await read(folder, { format: 'text' })).toMatchObject([{ id: XML, text: '<data/>' }]);
});
