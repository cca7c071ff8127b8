import { failure, fileOf, read, SAVED_FORMS } from './support.js';

const NEGATION = '-1\tHe has <e> fever </e> .\n1\t"No" <e> cough </e> today\n';
const ROWS = [
  ['-1', 'He has <e> fever </e> .'],
  ['1', '"No" <e> cough </e> today'],
];
const rowsOf = async (name, text, options) =>
  (await read(fileOf(name, text), options)).map(({ label, text }) => [label, text]);

test.each(
  Object.entries({
    ...SAVED_FORMS,
    'nothing odd': (text) => text,
    'a header': (text) => `Label\tText\n${text}`,
    'a title above a header': (text) => `Report\nlabel\ttext\n${text}`,
    'quoted cells': (text) => text.replace(/[^\t\n]+/g, (cell) => `"${cell.replaceAll('"', '""')}"`),
    'the label last': (text) => text.replace(/^(.*)\t(.*)$/gm, '$2\t$1'),
    'an empty last column': (text) => text.replaceAll('\n', '\t\n'),
  }),
)('a negation file with %s reads with its markers and quotes in place', async (_, change) => {
  for (const name of ['a.tsv', 'a.TSV', 'a.txt']) expect(await rowsOf(name, change(NEGATION))).toEqual(ROWS);
});

test('sentiment rows are known by their contents', async () => {
  const rows = await rowsOf('reviews.txt', 'Good case.\t1\nIt broke.\t0\n');
  expect(rows).toEqual([
    ['1', 'Good case.'],
    ['0', 'It broke.'],
  ]);
});

test('a file of texts alone, or one read without labels, has none', async () => {
  const unlabelled = ROWS.map(([, text]) => [undefined, text]);
  const texts = NEGATION.replace(/^.*\t/gm, '');
  expect(await rowsOf('test.tsv', texts)).toEqual(unlabelled);
  expect(await rowsOf('test.txt', texts)).toEqual(unlabelled);
  expect(await rowsOf('a.tsv', NEGATION, { ignoreLabels: true })).toEqual(unlabelled);
});

test('a header picks the columns, under any names if the labels are numbers', async () => {
  const [document] = await read(fileOf('a.tsv', 'id\tsource\ttext\tlabel\nr7\tweb\tGood.\tpos\n'));
  expect(document).toMatchObject({ id: 'r7', text: 'Good.', label: 'pos' });
  expect(await rowsOf('a.tsv', `y\tx\n${NEGATION}`)).toEqual(ROWS);
});

test('a tab inside a text stays there', async () => {
  expect((await rowsOf('a.tsv', `${NEGATION}1\ta\tb\n1\tc d\n`))[2]).toEqual(['1', 'a\tb']);
});

test('a later cell that a spreadsheet quoted loses its quotes', async () => {
  expect((await rowsOf('a.tsv', `${NEGATION}1\t"a ""b"" c"\n`))[2]).toEqual(['1', 'a "b" c']);
});

test.each([
  ['a line with no tab', `${NEGATION}broken\n`, failure('INPUT_INVALID', /:3: .*no tab/)],
  ['a title', `Report\t\n${NEGATION}`, failure('INPUT_INVALID', /:1: .*title/)],
  ['commas', NEGATION.replaceAll('\t', ','), failure('INPUT_INVALID', /not divided by tabs/)],
  ['one quoted label', `${NEGATION}"1"\tc d\n`, failure('INPUT_INVALID', /quot/)],
  ['labels alone', '1\t\n-1\t\n', failure('INPUT_INVALID', /no text/)],
  ['three unnamed columns', 'a\t1\tb c\nd\t0\te f\n', failure('FORMAT_UNCLEAR', /header/)],
  ['two columns of text', 'a b c d\te f g h i\n', failure('FORMAT_UNCLEAR', /header/)],
])('%s gives an error that names the cause', async (_, text, expected) => {
  await expect(rowsOf('a.tsv', text)).rejects.toMatchObject(expected);
});
