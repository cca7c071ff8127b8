import { score } from '../../dist/api/score.js';
import { anaforaFiles, anaforaXml, failure, fileOf, folderOf, jsonl } from '../formats/support.js';

const spans = (start, end) => [{ start, end, label: 'PER' }];
const gold = [
  { id: 1, text: '😀 Zoë', spans: spans(3, 6) },
  { id: 2, text: 'Al', spans: spans(0, 2) },
];
const negation = fileOf('gold.tsv', '1\tNo <e> a </e>\n0\tMaybe <e> b </e>\n-1\tHas <e> c </e>\n');
const perfect = { f1: 1, warnings: [] };

test("rows match by id, and the gold's text converts their offsets", async () => {
  const predictions = fileOf(
    'p.jsonl',
    jsonl([
      { id: '2', spans: spans(0, 2) },
      { id: 1, spans: spans(2, 5) },
    ]),
  );
  expect(await score({ predictions, gold })).toMatchObject(perfect);
});

test('rows with no ids match by order', async () => {
  expect(await score({ predictions: gold.map((row) => ({ spans: row.spans })), gold })).toMatchObject(
    perfect,
  );
});

describe('against gold with no ids, predictions with other ids', () => {
  const file = fileOf(
    'gold.jsonl',
    jsonl([
      { text: 'Al', spans: spans(0, 2) },
      { text: 'Bo', spans: [] },
    ]),
  );
  const scored = (...rows) =>
    score({ predictions: rows.map((row, id) => ({ id, spans: [], ...row })), gold: file });
  const quoting = (text) => ({ spans: [{ ...spans(0, 2)[0], text }] });

  test('match by order where their text confirms it', async () => {
    for (const first of [quoting('Al'), { text: 'Al', spans: spans(0, 2) }])
      expect(await scored(first, {})).toMatchObject({ f1: 1, warnings: [expect.stringMatching(/by order/)] });
  });

  test.each([[{ spans: spans(0, 2) }], [quoting('Bo')]])('are otherwise an error (%#)', (first) =>
    expect(scored(first, {})).rejects.toMatchObject(failure('INPUT_INVALID', /no text confirms/)),
  );
});

test("the task's gold.tsv skips its 0, and a table of reviews does not", async () => {
  const predictions = fileOf('system.tsv', '1\n1\n-1\n');
  expect(await score({ predictions, gold: fileOf('gold.tsv', '1\n0\n-1\n') })).toMatchObject({
    documents: 2,
  });
  const metrics = await score({
    predictions,
    gold: fileOf('a.csv', 'text,label\nGood.,1\nSo so.,0\nBad.,-1\n'),
  });
  expect([metrics.documents, metrics.accuracy, metrics.positive]).toEqual([3, 2 / 3, undefined]);
});

test('gold is spelled as the predictions are', async () => {
  expect(
    await score({ predictions: [{ label: 'POS' }], gold: [{ text: 'a', label: ' Pos' }] }),
  ).toMatchObject(perfect);
});

test.each(['1\n1\n-1\n', '\uFEFFlabel\r\n1 \r\n1\r\n-1\r\n\r\n'])(
  'system.tsv %j has a line for each row',
  async (text) => {
    for (const predictions of [fileOf('system.tsv', text), folderOf({ 'system.tsv': text })]) {
      expect(await score({ predictions, gold: negation })).toMatchObject({
        f1: 1,
        positive: '1',
        documents: 2,
      });
    }
  },
);

test('CRLF text scores as LF text does', async () => {
  const predictions = folderOf({
    'd/d.TimeNorm.system.completed.xml': anaforaXml([
      ['4,8', 'Month'],
      ['0,1', 'Month'],
    ]),
  });
  const [lf, crlf] = await Promise.all(
    ['a\nb\nJune', 'a\r\nb\r\nJune'].map((text) =>
      score({ predictions, gold: folderOf(anaforaFiles('d', text, [['4,8', 'Month']])) }),
    ),
  );
  expect(lf).toMatchObject({ precision: 0.5, recall: 1 });
  expect(crlf).toEqual(lf);
});

test('missing and unmatched predictions are counted and reported', async () => {
  const { recall, warnings } = await score({ predictions: [gold[0], { id: 9, spans: [] }], gold });
  expect(recall).toBe(0.5);
  expect(warnings).toEqual([
    expect.stringMatching(/no gold.*"9"/),
    expect.stringMatching(/no prediction.*"2"/),
  ]);
});

test('repeated ids match in order, with a warning', async () => {
  const rows = gold.map((row) => ({ ...row, id: 'same' }));
  expect(await score({ predictions: rows, gold: rows })).toMatchObject({
    f1: 1,
    warnings: [expect.stringMatching(/share an id/)],
  });
});

test('spans that cover other text than they say are reported', async () => {
  const predictions = [gold[0], { id: 2, spans: [{ start: 0, end: 2, label: 'PER', text: 'Bo' }] }];
  expect((await score({ predictions, gold })).warnings).toEqual([expect.stringMatching(/1 predicted span/)]);
});

test('a gold label named __proto__ can be mapped', async () => {
  const request = { predictions: [{ label: 'a' }], gold: [{ text: 'x', label: '__proto__' }] };
  expect(await score({ ...request, labelMap: JSON.parse('{"__proto__":"a"}') })).toMatchObject(perfect);
});

test.each([
  [
    'too few lines',
    { predictions: fileOf('s.tsv', '1\n'), gold: negation },
    failure('INPUT_INVALID', /1 predictions for 3/),
  ],
  [
    'no shared id',
    {
      predictions: [
        { id: 8, spans: [] },
        { id: 9, spans: [] },
      ],
      gold,
    },
    failure('INPUT_INVALID', /"8" and "1"/),
  ],
  [
    'another text',
    { predictions: [{ id: 2, text: 'Bo', spans: [] }], gold },
    failure('INPUT_INVALID', /text of/),
  ],
  [
    'a span past the text',
    { predictions: [{ id: 2, spans: spans(0, 3) }], gold },
    failure('INPUT_INVALID', /past the end/),
  ],
  ['no predictions', { predictions: [], gold }, failure('INPUT_INVALID', /no predictions/)],
  ['a row with no prediction', { predictions: [{ id: 1 }], gold }, failure('INPUT_INVALID', /index 0/)],
  [
    'plain text as predictions',
    { predictions: fileOf('a.txt', 'Rain.'), gold },
    failure('INPUT_INVALID', /plain text/),
  ],
  ['unlabelled gold', { predictions: gold, gold: ['Rain.'] }, failure('NO_GOLD')],
  ['gold of another task', { predictions: gold, gold: negation }, failure('WRONG_TASK')],
  ['an unknown option', { predictions: gold, gold, ignored: [] }, failure('OPTION_INVALID', /"ignored"/)],
  ['a stopped signal', { predictions: gold, gold, signal: AbortSignal.abort() }, failure('ABORTED')],
])('%s is an error', (_, request, expected) => expect(score(request)).rejects.toMatchObject(expected));
