import { contentOf, entitiesOf, failure, fileOf, jsonl, read, SAVED_FORMS } from './support.js';

const ROW = {
  id: 7,
  text: '😀 Zoë left',
  spans: [{ start: 2, end: 5, label: 'PER', text: 'Zoë', score: 1 }],
  extra: 1,
};

describe('JSON Lines', () => {
  test('offsets are code points, and extra keys are passed over', async () => {
    const [document] = await read(
      fileOf('a.jsonl', jsonl([{ ...ROW, target: { start: 6, end: 10 }, label: -1 }])),
    );
    expect(document).toMatchObject({ id: 7, label: '-1', target: { start: 7, end: 11 } });
    expect(document.spans).toEqual([{ start: 3, end: 6, label: 'PER' }]);
  });

  test.each(Object.entries(SAVED_FORMS))('a file with %s reads the same', async (_, change) => {
    const text = jsonl([ROW, 'Plain.', { text: 'Nulls.', id: null, spans: null, label: null }]);
    const documents = contentOf(await read(fileOf('a.jsonl', change(text))));
    expect(documents).toEqual(contentOf(await read(fileOf('a.jsonl', text))));
    expect(documents.slice(1)).toEqual([
      { id: 'a.jsonl#2', text: 'Plain.' },
      { id: 'a.jsonl#3', text: 'Nulls.' },
    ]);
  });

  test.each([
    ['{"text": "secret', /not valid JSON/],
    ['[{"text": "secret"}]', /JSON array/],
    ['{"text": "secret", "label": NaN}', /NaN.*null/],
    ['{"body": "secret"}', /"text".*missing/],
    ['{"text": "secret", "spans": [{"start": 0, "end": 9, "label": "X"}]}', /spans\[0\].*past the end/],
    ['{"text": "secret", "spans": [{"start": 3, "end": 1, "label": "X"}]}', /before it starts/],
    ['{"text": "secret", "spans": [{"start": 1, "end": 1, "label": "X"}]}', /empty/],
    ['{"text": "secret", "spans": [{"start": "secret", "end": 1, "label": "X"}]}', /spans\[0\]\.start/],
    ['{"text": "secret", "target": {"start": 0, "end": 9}}', /target/],
  ])('%s is an error with its line and none of its text', async (line, pattern) => {
    const file = fileOf('a.jsonl', `"Fine."\n${line}\n`);
    const error = await read(file).catch((thrown) => thrown);
    expect(error).toMatchObject({ ...failure('INPUT_INVALID', pattern), file, line: 2 });
    expect(`${error.message} ${error.cause}`).not.toContain('secret');
  });

  test('bad gold is no error where labels are ignored', async () => {
    const file = fileOf('a.jsonl', jsonl([{ text: 'a', spans: 5, label: [], complete: false }]));
    expect(contentOf(await read(file, { ignoreLabels: true }))).toEqual([{ id: 'a.jsonl#1', text: 'a' }]);
  });

  test('offsets in another unit are found by the text that spans carry', async () => {
    const row = { ...ROW, id: 8, spans: [{ start: 3, end: 6, label: 'PER', text: 'Zoë' }] };
    for (const data of [fileOf('a.jsonl', jsonl([ROW, row])), [ROW, row]])
      expect((await read(data)).map(entitiesOf)).toEqual([[['PER', 'Zoë']], [['PER', 'Zoë']]]);
  });
});

describe('items', () => {
  test('offsets are string indices, and the default id is the index', async () => {
    async function* items() {
      yield 'Plain.';
      yield { id: 7, text: '😀 Zoë', spans: [{ start: 3, end: 6, label: 'PER' }], complete: false };
      yield { id: 7, text: '' };
    }
    const documents = await read(items(), { signal: new AbortController().signal });
    expect(documents.map(({ id }) => id)).toEqual(['0', 7, 7]);
    expect([entitiesOf(documents[1]), documents[1].complete]).toEqual([[['PER', 'Zoë']], false]);
  });

  test.each([[null], [5], [{ text: 5 }], [{ text: 'a', spans: [{ start: 0, end: 2, label: 'X' }] }]])(
    'the item %j is an error that names its index',
    (item) => expect(read(['Fine.', item])).rejects.toMatchObject(failure('INPUT_INVALID', /index 1/)),
  );

  test.each([[undefined], [''], [{ text: 'a' }], [{ paths: [] }], [Buffer.from('a')]])(
    '%j is not data',
    (data) => expect(read(data)).rejects.toMatchObject(failure('OPTION_INVALID', /"data"/)),
  );
});
