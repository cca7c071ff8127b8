import { readDocuments, readWordList } from '../../dist/formats/index.js';
import { failure, fileOf, folderOf, read, SAVED_FORMS, warningsOf } from './support.js';

const CSV = 'id,text,label\nr1,"Good, and ""cheap"".",pos\nr2,It broke; twice.,neg\nr3,A 5" disk,\n';
const ROWS = [
  ['r1', 'Good, and "cheap".', 'pos'],
  ['r2', 'It broke; twice.', 'neg'],
  ['r3', 'A 5" disk', undefined],
];
const quote = (cell = '') => `"${cell.replaceAll('"', '""')}"`;
const joinedBy = (separator, header = ['id', 'text', 'label']) =>
  [header, ...ROWS].map((cells) => `${cells.map(quote).join(separator)}\n`).join('');
const rowsOf = async (name, text, options) =>
  (await read(fileOf(name, text), options)).map(({ id, text, label }) => [id, text, label]);

test.each(
  Object.entries({
    ...SAVED_FORMS,
    'nothing odd': (text) => text,
    semicolons: () => joinedBy(';'),
    tabs: () => joinedBy('\t'),
    bars: () => joinedBy('|'),
    'spaces after commas': () => joinedBy(', '),
    "Excel's separator line": () => `sep=;\n${joinedBy(';')}`,
    'a title': (text) => `Reviews\nExported on 3 May, 2024\n\n${text}`,
    'a title padded with empty cells': (text) => `Reviews,,\n,,\n${text}`,
    'a Markdown fence': (text) => `\`\`\`csv\n${text}\`\`\`\n`,
    'a header in capitals': (text) => text.replace('id,text,label', 'ID, Text ,LABEL'),
    'other usual names': (text) => text.replace('id,text,label', 'idx,sentence,class'),
    'empty rows': (text) => text.replace('r2', ',,\n\nr2') + ',,\n',
    'empty columns': (text) => text.replace(/^(?=.)/gm, ',').replaceAll('\n', ',,\n'),
    'its header again': (text) => text.replace('r2', '\uFEFFid,text,label\nr2'),
  }),
)('a table with %s reads the same, under any name', async (_, change) => {
  for (const name of ['a.csv', 'a.tsv', 'a.txt']) expect(await rowsOf(name, change(CSV))).toEqual(ROWS);
});

test('options name the columns and the separator', async () => {
  const options = { idColumn: 'key', textColumn: 'note body', labelColumn: 'target', separator: '~' };
  for (const name of ['a.csv', 'a.txt'])
    expect(await rowsOf(name, joinedBy('~', ['Key', 'Note Body', 'target']), options)).toEqual(ROWS);
});

test('a column "text" wins over others that might be it, and a named one over both', async () => {
  const table = 'document,text,title\nd1,Rain.,Wet\n';
  expect(await rowsOf('a.csv', table)).toEqual([['a.csv#1', 'Rain.', undefined]]);
  expect(await rowsOf('a.csv', table, { textColumn: 'title' })).toEqual([['a.csv#1', 'Wet', undefined]]);
});

test.each(['text', 'label', 'id'])('a --%s-column that no file has is an error', async (role) => {
  const files = {
    'a.csv': CSV,
    'a.jsonl': '{"id": 1, "text": "Rain.", "label": 1}',
    'a.tsv': 'Good case.\t1\nBad.\t0\n',
    'a.conll': 'a O\n',
  };
  for (const [name, text] of Object.entries(files)) {
    await expect(rowsOf(name, text, { [`${role}Column`]: 'bdy' })).rejects.toMatchObject(
      failure('INPUT_INVALID', new RegExp(`--${role}-column`)),
    );
  }
});

test('a file may lack the named text if another has it, and nothing is read before the error', async () => {
  const folder = folderOf({ 'a.csv': 'text\nRain.\n', 'b.csv': 'body\nFog.\n' });
  const options = { textColumn: 'body', ignoreLabels: true };
  expect((await read(folder, options)).map(({ text }) => text)).toEqual(['Rain.', 'Fog.']);
  expect(await warningsOf(folder, options)).toEqual([expect.stringMatching(/a\.csv: .*--text-column/)]);
  await expect(readDocuments(`${folder}/a.csv`, { ...options, onWarning() {} }).next()).rejects.toMatchObject(
    { code: 'INPUT_INVALID' },
  );
});

test('with no header, columns go by their numbers', async () => {
  const options = { idColumn: '1', textColumn: '3', labelColumn: '2' };
  expect(await rowsOf('a.tsv', 'r1\tpos\tGood.\nr2\tneg\tBad.\n', options)).toEqual([
    ['r1', 'Good.', 'pos'],
    ['r2', 'Bad.', 'neg'],
  ]);
});

test('rows of data above the header are read, and one that could be a title is an error', async () => {
  const sorted = 'Bad.,neg\nGood.,pos\ntext,label\nWorse.,neg\nYes.,pos\n';
  expect((await rowsOf('a.csv', sorted)).map(([, text]) => text)).toEqual([
    'Bad.',
    'Good.',
    'Worse.',
    'Yes.',
  ]);
  expect(await rowsOf('a.tsv', '1\tRain.\nid\ttext\n2\tFog.\n')).toHaveLength(2);
  await expect(rowsOf('a.csv', `Hm.,mixed\n${sorted}`)).rejects.toMatchObject(
    failure('FORMAT_UNCLEAR', /:1: .*line 4.*title/),
  );
  expect(await rowsOf('a.csv', 'Exported,in May\n\ntext,label\nYes.,pos\n')).toHaveLength(1);
  expect(await readWordList(fileOf('a.csv', 'Ann,PER\nphrase,label\nzed,PER\n'))).toHaveLength(2);
});

describe('two stray quotation marks', () => {
  const texts = ['"Ann said hi', 'rain', 'she is 5"'];
  const textsOf = async (...given) => (await rowsOf(...given)).map(([, text]) => text);
  const numbered = (separator) => texts.map((text, at) => `${at + 1}${separator}${text}\n`).join('');

  test.each([
    `id\ttext\n${numbered('\t')}`,
    `text\tlabel\n${texts.map((text) => `${text}\t1\n`).join('')}`,
    `id\ttext\tlabel\n${texts.map((text, at) => `r${at}\t${text}\tpos\n`).join('')}`,
    numbered('\t'),
  ])('are text in the TSV %j', async (table) => expect(await textsOf('a.tsv', table)).toEqual(texts));

  test.each([
    ['a.csv', `id,text\n${numbered(',')}`],
    ['a.tsv', `text\n${texts.join('\n')}\n`],
    ['a.tsv', `id\ttext\n0\t"a ""b"" c"\n${'0\tFog.\n'.repeat(12_000)}${numbered('\t')}`],
  ])('are an error where they might be quoting (%#)', (name, table) =>
    expect(textsOf(name, table)).rejects.toMatchObject(failure('INPUT_INVALID', /quotation marks.*rows/)),
  );

  test('are not seen in a cell that has line breaks', async () =>
    expect(await textsOf('a.tsv', 'id\ttext\n1\t"Hi,\n\tAnn"\n2\t"a\nb"\n')).toEqual(['Hi,\n\tAnn', 'a\nb']));
});

test('a column of predictions is not gold', async () => {
  expect(await rowsOf('a.csv', 'text,predicted\nRain.,pos\n')).toEqual([['a.csv#1', 'Rain.', undefined]]);
});

test('one column may hold commas, and a table of numbered classes needs no header', async () => {
  expect((await rowsOf('a.csv', 'text\nRain, then sun.\nFog, at last.\n')).map(([, text]) => text)).toEqual([
    'Rain, then sun.',
    'Fog, at last.',
  ]);
  const rows = await rowsOf('a.csv', 'Good case.,1\n"Bad, bad.",0\n', { labelNames: ['neg', 'pos'] });
  expect(rows.map((row) => row.slice(1))).toEqual([
    ['Good case.', 'pos'],
    ['Bad, bad.', 'neg'],
  ]);
});

test('line breaks in a cell are kept and counted, across reads', async () => {
  const documents = await read(fileOf('a.csv', `text,label\r\n${'"😀\r\nb",1\r\n'.repeat(8000)}`));
  expect(
    documents.filter(({ text, origin }, at) => text === '😀\r\nb' && origin.line === 2 + 2 * at),
  ).toHaveLength(8000);
});

test('a TSV with a header and stray quotation marks is read as it stands', async () => {
  const rows = await rowsOf('a.tsv', 'sentence\tlabel\n"He said\t1\nno" twice\t0\n');
  expect(rows.map(([, text]) => text)).toEqual(['"He said', 'no" twice']);
});

test('a whole number is one class however it is spelled, and a missing value is none', async () => {
  const cells = ['-1.0', '-1E+00', '−1', '－１', '1.5', 'NaN', '#N/A', '#DIV/0!'];
  const rows = await rowsOf('a.csv', `text,label\n${cells.map((cell) => `Rain.,${cell}\n`).join('')}`);
  expect(rows.map((row) => row[2])).toEqual(['-1', '-1', '-1', '-1', '1.5', undefined, undefined, undefined]);
});

test.each([
  ['"Hi"', '"Hi"'],
  ['"Hi, you"', 'Hi, you'],
  ['"""Hi"""', '"Hi"'],
])('in a TSV, %s is quoted only if a spreadsheet would have had to', async (cell, text) => {
  expect((await rowsOf('a.tsv', `text\tlabel\n${cell}\t1\nRain.\t0\n`))[0][1]).toBe(text);
});

test('a row with no text keeps its place, with a warning', async () => {
  const file = fileOf('a.csv', 'id,text\n1,\n2,Rain.\n');
  expect((await read(file)).map(({ text }) => text)).toEqual(['', 'Rain.']);
  expect(await warningsOf(file)).toEqual([expect.stringMatching(/:2: .*no text/)]);
});

test.each([
  ['an unquoted comma', `${CSV}r4,secret, too,neg\n`, failure('INPUT_INVALID', /:5: .*more cells/)],
  [
    'a quote that is never closed',
    `${CSV}r4,"secret,neg\nr5,b,neg\n`,
    failure('INPUT_INVALID', /:5: .*quotation/),
  ],
  [
    'a quote that swallows a row',
    `${CSV}r4,"secret,neg\nr5,a 3" b,neg\n`,
    failure('INPUT_INVALID', /:5: .*quotation/),
  ],
  ['a note under it', `${CSV}secret\n`, failure('INPUT_INVALID', /:5: .*note/)],
  [
    'unknown names',
    'secret,mood\nGood case.,pos\nIt broke.,neg\n',
    failure('FORMAT_UNCLEAR', /--text-column/),
  ],
  ['no column of text', 'id,secret,label\n1,a,b\n', failure('INPUT_INVALID', /--text-column/)],
  ['two columns that may be the text', 'review,content\na,b\n', failure('FORMAT_UNCLEAR', /Columns 1 and 2/)],
  ['a wrong --label-column', CSV, failure('INPUT_INVALID', /--label-column/), { labelColumn: 'gold' }],
  ['too many columns', `text\n${','.repeat(30_000)}\n`, { code: 'LIMIT_EXCEEDED' }, { separator: ',' }],
])('%s is an error that names the cause and none of the text', async (_, text, expected, options = {}) => {
  const error = await rowsOf('a.csv', text, options).catch((thrown) => thrown);
  expect(error).toMatchObject(expected);
  expect(`${error.message} ${error.cause}`).not.toContain('secret');
});

test.each(
  Object.entries({
    ...SAVED_FORMS,
    'a title and capitals': (text) => `My list\n\n${text.replace('phrase,label', 'Phrase,LABEL')}`,
    "Excel's separator line": (text) => `sep=,\n${text}`,
    'no header': (text) => text.replace('phrase,label\n', ''),
  }),
)('a word list with %s reads the same', async (_, change) => {
  const list = await readWordList(fileOf('a.csv', change(`phrase,label\n"Lee, Ann",PER\n'-ish,O\n`)));
  expect(list.map(({ phrase, label }) => [phrase, label])).toEqual([
    ['Lee, Ann', 'PER'],
    ['-ish', 'O'],
  ]);
});
