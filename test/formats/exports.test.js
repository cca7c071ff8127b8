// What labelling tools and data frames write, and the rules that they share.
import { score } from '../../dist/api/score.js';
import { entitiesOf, failure, fileOf, folderOf, jsonl, read, warningsOf } from './support.js';

const text = 'Ida left Oslo.';
const IDA = { start: 0, end: 3, label: 'PER' };
const OSLO = { start: 9, end: 13, label: 'LOC' };
const BOTH = [
  ['PER', 'Ida'],
  ['LOC', 'Oslo'],
];
const rowsIn = (rows) => fileOf('a.jsonl', jsonl(rows));
const goldOf = async (data, options) =>
  (await read(data, options)).map((document) => (document.spans ? entitiesOf(document) : document.label));
const region = ({ label, ...range }) => ({ ...range, labels: [label] });
const short = (id, gold, more) => ({
  text,
  source: 'web',
  id,
  ...gold,
  annotator: 1,
  annotation_id: id,
  ...more,
});

test.each([
  [
    'old Label Studio',
    {
      data: { body: text },
      completions: [{ result: [IDA, OSLO].map((span) => ({ value: region(span) })) }, { skipped: true }],
    },
  ],
  ["Label Studio's JSON-MIN", short(1, { names: [IDA, OSLO].map(region) })],
  [
    'Dataturks',
    {
      content: text,
      annotation: [IDA, OSLO].map(({ start, end, label }) => ({
        label: [label],
        points: [{ start, end: end - 1 }],
      })),
    },
  ],
  [
    'old doccano',
    {
      text,
      annotations: [IDA, OSLO].map(({ start, end, label }) => ({
        start_offset: start,
        end_offset: end,
        label,
        user: 1,
      })),
    },
  ],
  [
    'NER Annotator',
    {
      classes: ['PER'],
      annotations: [
        [
          text,
          {
            entities: [
              [0, 3, 'PER'],
              [9, 13, 'LOC'],
            ],
          },
        ],
        null,
      ],
    },
  ],
  [
    'flat Argilla',
    {
      text,
      'ner.responses': [[IDA], [IDA, OSLO]],
      'ner.responses.status': ['draft', 'submitted'],
      'ner.suggestion': [],
    },
  ],
  [
    'nested Argilla',
    { fields: { text }, status: 'completed', responses: { ner: [{ value: [IDA, OSLO], user_id: 'u' }] } },
  ],
  [
    'a pipeline',
    {
      text,
      output: [
        { entity_group: 'PER', start: 0, end: 3 },
        { entity_group: 'LOC', start: 8, end: 13 },
      ],
    },
  ],
  [
    'a pipeline with no aggregation',
    {
      text,
      entities: [
        { entity: 'B-PER', index: 1, start: 0, end: 3 },
        { entity: 'B-LOC', index: 3, start: 9, end: 11 },
        { entity: 'I-LOC', index: 4, start: 11, end: 13 },
      ],
    },
  ],
])('%s gives its spans, as gold and as predictions', async (_, row) => {
  for (const file of [rowsIn([row]), fileOf('a.json', JSON.stringify(row, null, 1))]) {
    expect(await goldOf(file)).toEqual([BOTH]);
    expect(await score({ predictions: file, gold: rowsIn([{ text, spans: [IDA, OSLO] }]) })).toMatchObject({
      f1: 1,
    });
    expect((await read(file, { ignoreLabels: true })).map((document) => document.text)).toEqual([text]);
  }
});

test("a pipeline's bare lists are predictions", async () => {
  const found = [{ entity_group: 'PER', start: 0, end: 3 }];
  const gold = [
    { text, spans: [IDA] },
    { text, spans: [] },
  ];
  for (const predictions of [rowsIn([found, []]), fileOf('a.json', JSON.stringify([found, []]))])
    expect(await score({ predictions, gold })).toMatchObject({ f1: 1, documents: 2 });
  const predictions = rowsIn(
    Array(2).fill([
      { label: 'a', score: 0.1 },
      { label: 'b', score: 0.9 },
    ]),
  );
  expect(await score({ predictions, gold: Array(2).fill({ text, label: 'b' }) })).toMatchObject({
    accuracy: 1,
  });
});

test('a row that has its gold and a prediction gives each to its side', async () => {
  const file = rowsIn([{ text, label: 'a', prediction: 'b' }]);
  expect(await score({ predictions: file, gold: file })).toMatchObject({ accuracy: 0 });
});

test.each([
  [
    "Label Studio's JSON-MIN",
    'a.json',
    JSON.stringify([short(1, { mood: 'good' }), short(2, { mood: 'bad' })]),
  ],
  ["Label Studio's CSV", 'a.csv', 'annotation_id,annotator,id,mood,text\n1,1,1,good,A\n2,1,2,bad,B\n'],
  [
    "spaCy's cats",
    'a.jsonl',
    jsonl([{ text, cats: { good: 1, bad: 0 } }, [text, { cats: { good: false, bad: true } }]]),
  ],
  [
    'Argilla',
    'a.jsonl',
    jsonl(
      ['good', 'bad'].map((value) => ({
        text,
        'mood.responses': ['x', value],
        'mood.responses.status': ['discarded', 'submitted'],
      })),
    ),
  ],
  [
    "Argilla's CSV",
    'a.csv',
    `text,q.responses,q.responses.status\nA,['good'],['submitted']\nB,['bad'],['submitted']\n`,
  ],
  [
    'Dataturks',
    'a.json',
    jsonl(['good', 'bad'].map((label) => ({ content: text, annotation: { labels: [label] } }))),
  ],
  ['fastText', 'a.train', '__label__good Ida left.\n\nBo stayed. __label__bad\n'],
  ["pandas' lists", 'a.csv', `text,label\nA,['good']\nB,"[""bad""]"\n`],
  ['a column for each class', 'a.csv', 'id,text,good,bad\n0,A,1,0\n1,B,0.0,1.0\n'],
  [
    'a usual name in JSON',
    'a.jsonl',
    jsonl([
      { text, Sentiment: 'good' },
      { text, Sentiment: 'bad' },
    ]),
  ],
])('%s gives its classes', async (_, name, contents) => {
  const file = fileOf(name, contents);
  expect(await goldOf(file)).toEqual(['good', 'bad']);
  expect(await score({ predictions: file, gold: file })).toMatchObject({ accuracy: 1, documents: 2 });
});

test("in Label Studio's short exports, an annotation that marks nothing is no entity, whatever else the task has", async () => {
  expect(await goldOf(rowsIn([short(1, {}), short(2, { ner: [region(IDA)] })]))).toEqual([
    [],
    [['PER', 'Ida']],
  ]);
  const csv = `annotation_id,category,id,ner,text\n1,news,1,"${JSON.stringify([region(IDA)]).replaceAll('"', '""')}",${text}\n`;
  expect(await goldOf(fileOf('a.csv', csv))).toEqual([[['PER', 'Ida']]]);
  const two = rowsIn([short(1, { mood: 'good', topic: 'trips' })]);
  await expect(read(two)).rejects.toMatchObject(failure('FORMAT_UNCLEAR', /"mood" and "topic"/));
  expect(await goldOf(two, { labelColumn: 'topic' })).toEqual(['trips']);
});

describe('offsets', () => {
  const row = (before, start, more) => ({
    text: `${before} Ida left`,
    label: [[start, start + 3, 'PER']],
    ...more,
  });

  test.each([
    ['code points', [row('😀😀', 3)]],
    ['UTF-16', [row('😀😀', 5)]],
    ['CRLF as two', [row('a\r\nb\r\nc', 8)]],
    ['CRLF as one', [row('a\r\nb\r\nc', 6)]],
    ['UTF-16 with CRLF as one', [row('😀😀\r\nc', 7)]],
    ['inclusive ends', Array(5).fill({ text: 'Ida left', label: [[0, 2, 'PER']] })],
    ['an inclusive end with its text', [{ text: 'Ida left', spans: [{ ...IDA, end: 2, text: 'Ida' }] }]],
    [
      'spaces at the edges',
      [{ text: 'So  Ida\nleft', spans: [{ start: 2, end: 8, label: 'PER', text: ' Ida ' }] }],
    ],
    // By itself, the first fits both ways.
    ['UTF-16, as a later row shows', [{ text: '😀😀😀😀 Ida met', label: [[9, 12, 'PER']] }, row('😀😀', 5)]],
  ])('in %s find their words', async (_, rows) => {
    const file = rowsIn(rows);
    expect(await goldOf(file)).toEqual(rows.map(() => [['PER', 'Ida']]));
    expect(await score({ predictions: file, gold: file })).toMatchObject({ f1: 1, warnings: [] });
  });

  test("with no word edges to go by, are a browser's in doccano and else code points", async () => {
    const chinese = (more) => goldOf(rowsIn([{ text: '😀去北京了', label: [[3, 5, 'LOC']], ...more }]));
    expect([await chinese({ Comments: [] }), await chinese()]).toEqual([
      [[['LOC', '北京']]],
      [[['LOC', '京了']]],
    ]);
  });

  test('of a part of a word stay, where the rest of the file fits', async () => {
    const rows = [
      row('😀', 2),
      { text: '😀 aIda', label: [[3, 6, 'PER']] },
      { text: 'Idas', label: [[0, 3, 'PER']] },
    ];
    expect(await goldOf(rowsIn(rows))).toEqual(rows.map(() => [['PER', 'Ida']]));
  });

  test('that fit their text in no way are an error', () =>
    expect(read(rowsIn([{ text, spans: [{ ...IDA, text: 'Oslo' }] }]))).rejects.toMatchObject(
      failure('INPUT_INVALID', /^(?!.*Oslo).*quotes other text/),
    ));
});

describe('one text with several annotations', () => {
  const pass = (spans, more) => ({ text, spans, answer: 'accept', _input_hash: 1, ...more });
  const users = (...all) =>
    folderOf(Object.fromEntries(all.map((spans, at) => [`${at}.jsonl`, jsonl([{ id: 1, text, spans }])])));

  test.each([
    ['passes for each type', rowsIn([pass([IDA]), pass([OSLO])])],
    ['a pass that adds to another', rowsIn([pass([IDA]), pass([IDA, OSLO])])],
    ['a user who left it out', users([], [IDA, OSLO])],
    ['users who agree', users([IDA, OSLO], [OSLO, IDA])],
    ['a majority', users([IDA, OSLO], [{ ...IDA, label: 'LOC' }], [IDA, OSLO])],
    [
      'the latest in JSON-MIN',
      rowsIn([
        short(1, { label: [IDA, OSLO].map(region) }, { annotation_id: 10 }),
        short(1, {}, { annotation_id: 9 }),
      ]),
    ],
  ])('counts once, from %s', async (_, data) => {
    expect(await goldOf(data)).toEqual([BOTH]);
    expect(await warningsOf(data)).toEqual([expect.stringMatching(/1 repeated text/)]);
    expect(await score({ predictions: data, gold: data })).toMatchObject({ f1: 1, documents: 1 });
  });

  test.each([
    ['a type', users([IDA], [{ ...OSLO, label: 'PER' }])],
    ['a place', users([IDA], [{ ...IDA, label: 'LOC' }])],
    ['a class', rowsIn(['a', 'b'].map((label) => ({ id: 1, text, label })))],
  ])('is an error where they disagree on %s', (_, data) =>
    expect(read(data)).rejects.toMatchObject(failure('INPUT_INVALID', /repeated.*disagree.*jsonl:\d/)),
  );

  test('is not assumed of rows with no id, other ids or other targets, or of copies', async () => {
    const rows = [{}, {}, { id: 1 }, { id: 2 }, { id: 2, target: IDA }].map((more, at) => ({
      text,
      label: `c${at}`,
      ...more,
    }));
    expect(await read(rowsIn([...rows, rows[2]]))).toHaveLength(6);
  });
});

describe('a file in which every label is -1', () => {
  const split = (...labels) => jsonl(labels.map((label) => ({ text, label })));

  test.each([
    [{ 'test.jsonl': split(-1, -1) }],
    [{ 'test.jsonl': split(-1, -1), 'train.jsonl': split(0, 1) }],
  ])('is unlabelled (%#)', (files) =>
    expect(read(folderOf(files))).rejects.toMatchObject(failure('NO_GOLD', /test\.jsonl: .*-1.*unlabelled/)),
  );

  test('has that class if it has targets, if the other class is 1, or if the caller says so', async () => {
    expect(await goldOf(fileOf('a.tsv', '-1\t<e> a </e>\n-1\t<e> b </e>\n'))).toEqual(['-1', '-1']);
    expect(await goldOf(folderOf({ 'neg.jsonl': split(-1), 'pos.jsonl': split(1) }))).toEqual(['-1', '1']);
    const gold = fileOf('a.jsonl', split(-1));
    expect(await score({ predictions: gold, gold, labelMap: { '-1': '-1' } })).toMatchObject({ accuracy: 1 });
  });
});

test("Prodigy's rejected answers are an error where they are the other class, and else counted", async () => {
  const row = (words, label, answer) => ({ text: words, label, answer });
  const binary = [row('A', 'spam', 'accept'), row('B', 'spam', 'reject')];
  await expect(read(rowsIn(binary))).rejects.toMatchObject(failure('INPUT_INVALID', /:2: 1 rejected/));
  expect(await warningsOf(rowsIn([...binary, row('C', 'ham', 'accept')]))).toEqual([
    expect.stringMatching(/:2: 1 rejected/),
  ]);
  expect(await goldOf(rowsIn([...binary, row('B', 'ham', 'accept')]))).toEqual(['spam', 'ham']);
});

test("old doccano's numbered labels need names", async () => {
  const gold = rowsIn([{ text, annotations: [{ label: 7, start_offset: 0, end_offset: 3, user: 1 }] }]);
  const request = { predictions: [{ spans: [IDA] }], gold };
  await expect(score(request)).rejects.toMatchObject(failure('INPUT_INVALID', /numbers.*--label-map 7=/));
  expect(await score({ ...request, labelMap: { 7: 'PER' } })).toMatchObject({ f1: 1 });
});

test.each([
  '/data/upload/4/a.txt',
  '/data/local-files/?d=notes/a.txt',
  's3://notes/a',
  'https://files.example/a.txt',
])('a task of Label Studio whose text is at %s is an error', async (address) => {
  for (const row of [{ data: { text: address } }, short(1, { text: address, label: 'a' })])
    await expect(read(rowsIn([row]), { ignoreLabels: true })).rejects.toMatchObject(
      failure('INPUT_INVALID', /path of a file/),
    );
});

test.each(['text', 'review'])(
  'a row whose %s is null is left out and counted, and the others keep their ids',
  async (key) => {
    const file = rowsIn([{ [key]: 'A' }, { [key]: null }, { [key]: 'B' }, { [key]: null }]);
    expect((await read(file, { ignoreLabels: true })).map(({ id }) => id)).toEqual([
      'a.jsonl#1',
      'a.jsonl#3',
    ]);
    expect(await warningsOf(file)).toEqual([expect.stringMatching(/:2: 2 row/)]);
  },
);
