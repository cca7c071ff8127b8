import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { entitiesOf, failure, fileOf, jsonl, read, warningsOf } from './support.js';

const text = '😀 Zoë left';
const span = { start: 2, end: 5, label: 'PER' };
const readRows = (rows, options) => read(fileOf('a.jsonl', jsonl(rows)), options);

test.each([
  [
    "spaCy's Doc.to_json",
    { text, ents: [span], spans: { other: [] }, tokens: [{ id: 0, start: 0, end: 1 }] },
  ],
  ["spaCy's span groups", { text, ents: [], spans: { sc: [span] } }],
  ["spaCy's training pairs", [text, { entities: [[2, 5, 'PER']] }]],
  [
    'Prodigy',
    {
      text,
      spans: [{ ...span, token_start: 1 }],
      tokens: [{ text: '😀' }],
      _input_hash: 1,
      answer: 'accept',
    },
  ],
  ['doccano', { id: 1, text, label: [[2, 5, 'PER']], Comments: [] }],
  ['doccano, with "data"', { id: 1, data: text, label: [[2, 5, 'PER']] }],
  ['doccano, with "labels"', { text, labels: [[2, 5, 'PER']] }],
  [
    'doccano, with relations',
    { text, entities: [{ id: 4, start_offset: 2, end_offset: 5, label: 'PER' }], relations: [] },
  ],
  ['Hugging Face', { tokens: ['😀', 'Zoë', 'left'], pos_tags: [1, 2, 3], ner_tags: ['O', 'B-PER', 'O'] }],
])('the rows of %s give their spans', async (_, row) => {
  for (const file of [fileOf('a.jsonl', jsonl([row])), fileOf('a.json', JSON.stringify([row], null, 2))]) {
    const [document] = await read(file);
    expect([document.text, entitiesOf(document)]).toEqual([text, [['PER', 'Zoë']]]);
    const [unlabelled] = await read(file, { ignoreLabels: true });
    expect([unlabelled.text, unlabelled.spans]).toEqual([text, undefined]);
  }
});

test('what Prodigy did not accept is not gold, and a yes to one span is partial', async () => {
  const row = { text, spans: [span], _input_hash: 1 };
  const documents = await readRows(
    [
      row,
      { ...row, answer: 'reject' },
      { ...row, answer: 'ignore' },
      { ...row, answer: 'accept', _view_id: 'ner' },
      { text, answer: 'accept', _view_id: 'ner_manual' },
      { text, answer: 'accept', accept: ['pos'] },
      { text, answer: 'reject', label: 'pos' },
    ].map((each, index) => ({ ...each, text: text + index })),
  );
  expect(documents.map(({ spans, label, complete }) => [spans?.length ?? label, complete])).toEqual([
    ...Array(3).fill([undefined, undefined]),
    [1, false],
    [0, undefined],
    ['pos', undefined],
    [undefined, undefined],
  ]);
});

test("doccano's classes are read, and its empty list is reported", async () => {
  const file = fileOf(
    'a.jsonl',
    jsonl([
      { text, label: ['pos'] },
      { text, label: [] },
    ]),
  );
  expect(await read(file)).toMatchObject([{ label: 'pos' }, { spans: [] }]);
  expect(await warningsOf(file)).toEqual([expect.stringMatching(/:2: An empty list/)]);
});

test("a tweet's own entities and a question's answer are not taken for a tool's", async () => {
  const [document] = await readRows([
    { text, label: 'pos', entities: { urls: [] }, answer: 'Zoë', target: 1 },
  ]);
  expect(document).toMatchObject({ label: 'pos' });
  expect([document.spans, document.target]).toEqual([undefined, undefined]);
});

test('options name the keys, and another key never stands in for the gold', async () => {
  const rows = [
    { key: 7, body: 'Rain.', target: 1, label: 'guess' },
    { key: 8, body: 'Fog.', label: 'guess' },
  ];
  const documents = await readRows(rows, { idColumn: 'key', textColumn: 'body', labelColumn: 'target' });
  expect(documents.map(({ id, text, label }) => [id, text, label])).toEqual([
    [7, 'Rain.', '1'],
    [8, 'Fog.', undefined],
  ]);
});

describe('rows of tokens', () => {
  const row = { id: '0', tokens: ['New York', 'met', 'Ann', 'Lee'], ner_tags: [3, 0, 1, 2] };
  const labelNames = ['O', 'B-PER', 'I-PER', 'B-LOC'];

  test('keep their words, and take names for numbered tags', async () => {
    const [document, hidden] = await readRows([row, { ...row, id: '1', ner_tags: [-1, -1, -1, -1] }], {
      labelNames,
    });
    expect(entitiesOf(document)).toEqual([
      ['LOC', 'New York'],
      ['PER', 'Ann Lee'],
    ]);
    expect(document.words.map(({ start, end }) => document.text.slice(start, end))).toEqual(row.tokens);
    expect(hidden.spans).toBeUndefined();
  });

  test.each([
    [row, {}, /--label-names/],
    [row, { labelNames: ['O'] }, /past the 1 names/],
    [{ ...row, ner_tags: ['O'] }, {}, /4 tokens and 1 tags/],
  ])('with tags that cannot be read are an error (%#)', (given, options, pattern) =>
    expect(readRows([given], options)).rejects.toMatchObject({
      ...failure('INPUT_INVALID', pattern),
      line: 1,
    }),
  );
});

describe('Parquet, as pyarrow writes it', () => {
  const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}.parquet`, import.meta.url));

  test.each(['snappy', 'zstd', 'gzip'])('reads with %s, across row groups', async (codec) => {
    const documents = await read(fixture(`reviews-${codec}`));
    expect(documents.map(({ id, text, label }) => [id, text, label])).toEqual([
      [1, 'Good 😀', '1'],
      ['1152921504606846977', 'It broke.', '0'],
      [3, 'Fine.', undefined],
    ]);
  });

  test('takes the column options', async () => {
    const documents = await read(fixture('reviews-snappy'), { labelColumn: 'stars' });
    expect(documents.map(({ label }) => label)).toEqual(['5', '1', '3']);
  });

  test("gives spans, and tags by the names in Hugging Face's metadata", async () => {
    expect((await read(fixture('spans'))).map(entitiesOf)).toEqual([[['PER', 'Ann']], []]);
    expect((await read(fixture('tokens'))).map(entitiesOf)).toEqual([[['PER', 'Ann Lee']], []]);
  });

  test("gives only what Prodigy's user accepted", async () => {
    const documents = await read(fixture('prodigy'));
    expect(documents.map(({ spans, label, complete }) => [spans?.length ?? label, complete])).toEqual([
      [1, false],
      ['pos', undefined],
      [undefined, undefined],
    ]);
  });

  test.each([0, 3, 200, -1])('cut at %i is an error', async (end) => {
    const file = fileOf('a.parquet', readFileSync(fixture('tokens')).subarray(0, end));
    await expect(read(file)).rejects.toMatchObject({ ...failure('INPUT_INVALID', /cut short/), file });
  });
});
