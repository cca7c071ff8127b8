// Several labels for one text, as users store them, and as the commands write them.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { checkPredictionOutput, writePredictions } from '../../dist/formats/index.js';
import { formatSuggestions } from '../../dist/formats/suggestions.js';
import { evaluate, score } from '../../dist/index.js';
import { parseLines, workspace } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { failure, fileOf, folderOf, jsonl, read, SEEDED, warningsOf } from './support.js';

const NAMES = ['bug', 'fee', 'late'];
const ROWS = [
  ['It crashes often', ['bug']],
  ['Late, and charged twice', ['fee', 'late']],
  ['All is well now', []],
  ['Why this new charge?', ['fee']],
  ['Slow, dear and broken', ['bug', 'fee', 'late']],
];
const GOLD = ['bug', ['fee', 'late'], [], 'fee', ['bug', 'fee', 'late']];

const goldOf = async (data, options) =>
  (await read(data, options)).map(({ label, labels }) => labels ?? label);
const each = (row) => ROWS.map(([text, labels], index) => row(text, labels, index + 1));
const lines = (row) => fileOf('a.jsonl', jsonl(each(row)));
const sheet = (row, name = 'a.csv') =>
  fileOf(name, stringify(each(row), { header: true, delimiter: name === 'a.tsv' ? '\t' : ',' }));
const cells = (write) => sheet((text, labels) => ({ text, labels: write(labels) }));
const numbers = (labels) => labels.map((label) => NAMES.indexOf(label));
const marks = (labels, on = 1, off = 0) => NAMES.map((name) => (labels.includes(name) ? on : off));
const columns = (...given) => Object.fromEntries(marks(...given).map((mark, at) => [NAMES[at], mark]));
const quoted = (labels) => labels.map((label) => `'${label}'`);
const choices = (labels) => (labels.length > 1 ? { choices: labels } : labels[0]);
const table = (...labels) =>
  fileOf('a.csv', stringify([['text', 'label'], ...labels.map((label) => ['A', label])]));
const rowsIn = (...rows) => fileOf('a.jsonl', jsonl(rows.map((row) => ({ text: 'A', ...row }))));

describe.each([
  ['a list', lines((text, labels) => ({ text, labels }))],
  ["doccano's list", lines((text, label, id) => ({ id, text, label, Comments: [] }))],
  ['a joined string', lines((text, labels) => ({ text, labels: labels.join() }))],
  ['numbers', lines((text, labels) => ({ text, labels: numbers(labels) })), NAMES],
  // The first text has as many words as there are labels.
  ['a vector', lines((text, labels) => ({ text, labels: marks(labels) })), NAMES],
  ['a vector of booleans', lines((text, labels) => ({ text, label: marks(labels, true, false) })), NAMES],
  ["NumPy's vector", cells((labels) => `[${marks(labels, '1.', '0.').join(' ')}]`), NAMES],
  ['a joined vector', cells((labels) => marks(labels).join()), NAMES],
  ['joined numbers', cells((labels) => numbers(labels).join()), NAMES],
  ...[',', ';', '|', '#'].map((mark) => [`a${mark}b`, cells((labels) => labels.join(mark))]),
  ["Python's list", cells((labels) => `[${quoted(labels).join(', ')}]`)],
  ["Spark's list", cells((labels) => `[${labels.join(', ')}]`)],
  ['0/1 columns', sheet((comment_text, labels, id) => ({ id, comment_text, ...columns(labels) }))],
  ['0/1 columns in a TSV', sheet((text, labels) => ({ text, ...columns(labels) }), 'a.tsv')],
  ['crosses', sheet((text, labels) => ({ text, ...columns(labels, 'X', ''), note: '' }))],
  ['crosses in a TSV', sheet((text, labels) => ({ text, ...columns(labels, 'x', '') }), 'a.tsv')],
  ['TRUE and FALSE', sheet((text, labels) => ({ text, ...columns(labels, 'TRUE', 'FALSE') }))],
  ['a key for each', lines((text, labels) => ({ text, ...columns(labels, true, false) }))],
  ['columns beside a flag', sheet((text, labels) => ({ text, unclear: 'False', ...columns(labels) }))],
  ['named columns', sheet((text, labels) => ({ text, urgent: 1, ...columns(labels) })), NAMES],
  ["spaCy's cats", lines((text, labels) => ({ text, cats: columns(labels, 1.0, 0.0) }))],
  [
    'cats with no zeros',
    lines((text, labels) => [text, { cats: Object.fromEntries(labels.map((l) => [l, 1])) }]),
  ],
  ["Prodigy's choices", lines((text, accept) => ({ text, accept, answer: 'accept', _view_id: 'choice' }))],
  [
    "Label Studio's JSON",
    lines((text, labels) => ({
      data: { text },
      annotations: [
        { result: labels.length > 0 ? [{ from_name: 'topic', value: { choices: labels } }] : [] },
      ],
    })),
  ],
  [
    'its JSON-MIN',
    lines((text, labels, id) => ({ text, id, topic: choices(labels), annotator: 1, annotation_id: id })),
  ],
  ['its CSV', sheet((text, labels, id) => ({ annotation_id: id, id, text, topic: choices(labels) ?? '' }))],
  ['Argilla', lines((text, value) => ({ fields: { text }, responses: { topics: [{ value }] } }))],
  ["Argilla's CSV", sheet((text, labels) => ({ text, 'q.responses': `[[${quoted(labels).join(', ')}]]` }))],
  [
    'fastText',
    fileOf(
      'a.txt',
      each((text, labels) => [...labels.map((l) => `__label__${l}`), text].join(' ')).join('\n'),
    ),
  ],
  [
    'a TSV with no header',
    fileOf('a.tsv', each((text, labels) => `${text}\t${numbers(labels)}`).join('\n')),
    NAMES,
  ],
  [
    'a TSV with ids and no header',
    fileOf('a.tsv', each((text, labels, id) => `${text}\t${numbers(labels)}\te${id}`).join('\n')),
    NAMES,
  ],
  ['items', each((text, labels) => ({ text, labels }))],
  ['items with numbers', each((text, labels) => ({ text, labels: numbers(labels) })), NAMES],
])('%s', (_, data, labelNames = undefined) => {
  test('gives one label, several or none', async () => {
    const documents = await read(data, { labelNames });
    expect(
      documents.map(({ text, label, labels, spans, complete }) => [text, labels ?? label, spans, complete]),
    ).toEqual(ROWS.map(([text], at) => [text, GOLD[at], undefined, undefined]));
  });

  test('serves as predictions', async () =>
    expect(await score({ predictions: data, gold: data, labelNames })).toMatchObject({
      f1: 1,
      documents: 5,
    }));
});

test.each(['lists', 'columns'])('Parquet gives its %s', async (kind) => {
  const file = fileURLToPath(new URL(`fixtures/label-${kind}.parquet`, import.meta.url));
  expect(await goldOf(file)).toEqual(['late', ['fee', 'late'], []]);
});

describe('a label with a separator', () => {
  test.each([
    [
      ['fee', 'bug', 'fee, bug', 'bug, ui'],
      ['fee', 'bug', ['fee', 'bug'], ['bug', 'ui']],
    ],
    [
      ['fee', 'bug', 'fee; bug', 'ui; docs;'],
      ['fee', 'bug', ['fee', 'bug'], ['ui', 'docs']],
    ],
    [['ui,docs'], [['ui', 'docs']]],
    [
      ['Toys', 'Toys|Home, Garden', 'Home, Garden'],
      ['Toys', ['Toys', 'Home, Garden'], 'Home, Garden'],
    ],
    [
      ['a', 'b', 'a, b', 'Home, Garden', 'a, Home, Garden'],
      ['a', 'b', ['a', 'b'], 'Home, Garden', ['a', 'Home, Garden']],
    ],
    [
      ['C#', 'Go', 'C#,Go'],
      ['C#', 'Go', ['C#', 'Go']],
    ],
    [
      ['3', '4', '5', '3,4', '3,5'],
      ['3', '4', '5', ['3', '4'], ['3', '5']],
    ],
    [
      ['3,5', '1,2,5'],
      [
        ['3', '5'],
        ['1', '2', '5'],
      ],
    ],
  ])('joins several in %j', async (labels, expected) =>
    expect(await goldOf(table(...labels))).toEqual(expected),
  );

  test.each([
    [['Food, Drink', 'Food', 'Cars']],
    [['C#', 'C', 'F#']],
    [['FOOD#PRICE', 'FOOD#TASTE', 'WINE#PRICE']],
    [['1,5', '2,5']],
    [['3', '4', '3,4', '4,4']],
    [['3', '4', '5', '3,5', '4,5']],
    [['3', '4', '3,7', '4,2']],
  ])('is one class in %j', async (labels) => expect(await goldOf(table(...labels))).toEqual(labels));

  test.each([
    [['3', '4', '5', '3,5'], /:5: .*3,5 .*decimal/],
    [['3', '5', '3,4'], /:4: .*3,4 .*two/],
    [['a', 'b', 'a, b', 'c, d'], /:5: .*read as one/],
  ])('gets a warning in %j, which could be either', async (labels, pattern) =>
    expect(await warningsOf(table(...labels))).toEqual([expect.stringMatching(pattern)]),
  );

  test('is one class that the caller names', async () => {
    const gold = table('a', 'b', 'a,b');
    expect(await score({ predictions: gold, gold, labelMap: { 'a,b': 'a,b' } })).toMatchObject({
      accuracy: 1,
    });
  });
});

describe('an empty cell', () => {
  test('is no gold where each text has one class', async () =>
    expect(await goldOf(table('a', '', 'b'))).toEqual(['a', undefined, 'b']));

  test('is no label where texts may have several, with a warning', async () => {
    const file = table('a', '', 'a,b');
    expect(await goldOf(file)).toEqual(['a', [], ['a', 'b']]);
    expect(await warningsOf(file)).toEqual([expect.stringMatching(/:3: 1 row.*no label holds/)]);
  });

  test('is unlabelled where the labelling stops, or where none is written otherwise', async () => {
    const unfinished = table('a', 'a,b', ...Array(6).fill(''));
    expect(await goldOf(unfinished)).toEqual(['a', ['a', 'b'], ...Array(6).fill(undefined)]);
    expect(await warningsOf(unfinished)).toEqual([expect.stringMatching(/:4: 6 row.*unlabelled/)]);
    expect(await goldOf(table('[]', '', 'a,b'))).toEqual([[], undefined, ['a', 'b']]);
    const folder = folderOf({ 'a.csv': 'text,label\nA,"a,b"\n', 'b.csv': 'text,label\nB,\n' });
    expect(await goldOf(folder)).toEqual([['a', 'b'], undefined]);
  });

  test('among zeros is unknown, as is -1, and a label that cats lack', async () => {
    const csv = fileOf('a.csv', 'text,a,b\nA,1,1\nB,0,0\nC,1,\nD,,\nE,-1,-1\n');
    const cats = rowsIn(
      ...[{ a: 1, b: 1 }, { a: 0, b: 0 }, { a: 1 }, {}, {}].map((each) => ({ cats: each })),
    );
    for (const file of [csv, cats]) {
      expect(await goldOf(file)).toEqual([['a', 'b'], [], 'a', undefined, undefined]);
      expect((await read(file))[2].complete).toBe(false);
      expect(await warningsOf(file)).toEqual([expect.stringMatching(/1 row.*neither 0 nor 1/)]);
    }
  });
});

test('null is unlabelled, and an empty list stays one of spans until a row has several labels', async () => {
  expect(await goldOf(rowsIn({ labels: null }, { labels: ['a', 'b'] }))).toEqual([undefined, ['a', 'b']]);
  expect(await read(rowsIn({ labels: [] }, { labels: ['a'] }))).toMatchObject([
    { spans: [] },
    { label: 'a' },
  ]);
});

test('a column that is not all marks is named in a warning', async () =>
  expect(await warningsOf(fileOf('a.csv', 'text,a,b,c\nA,1,1,0\nB,0,1,2\n'))).toEqual([
    expect.stringMatching(/2 columns.*not "c".*--label-names/),
  ]));

test.each([
  ['a word among 0 and 1', 'a.csv', 'text,a,b\nA,1,1\nB,0,1\nC,0,0\nD,n/a,0\n', /:5: Wrong "a"/],
  ['a row of totals', 'a.csv', 'text,a,b\nA,1,1\nB,1,1\n,2,2\n', /:4: Wrong "a"/],
  [
    'a title and no header',
    'a.tsv',
    `Report\t\t\n${'abcde'.replace(/./g, 'It is late\t1,2\t$&\n')}`,
    /:1: .*title/,
  ],
])('a table with %s is an error at its line', (_, name, contents, pattern) =>
  expect(read(fileOf(name, contents))).rejects.toMatchObject(failure('INPUT_INVALID', pattern)),
);

test('with two names, [0, 1] is a vector only if every row is one', async () => {
  const withNames = (...lists) =>
    goldOf(rowsIn(...lists.map((labels) => ({ labels }))), { labelNames: ['a', 'b'] });
  expect(await withNames([0, 1], [1, 0])).toEqual(['b', 'a']);
  expect(await withNames([0, 1], [1])).toEqual([['a', 'b'], 'b']);
});

test.each([
  ['a vector with no names', [0, 1, 0, 1], {}, /vector of 4 .*no names.*--label-names/],
  ['a vector with too few', [0, 1, 1], { labelNames: ['a', 'b'] }, /vector of 3 .*2 names/],
  ['a number past the names', [0, 2], { labelNames: ['a', 'b'] }, /past the 2 names/],
  ["people's votes", ['a', 'b', 'a'], {}, /repeated/],
])('%s is an error', (_, labels, options, pattern) =>
  expect(read(rowsIn({ labels }), options)).rejects.toMatchObject({
    ...failure('INPUT_INVALID', pattern),
    line: 1,
  }),
);

test('annotations of one text add up if they are partial, and else the majority holds', async () => {
  const by = (...rows) => rowsIn(...rows.map((row) => ({ id: 1, ...row })));
  const partial = by({ labels: ['a'], complete: false }, { labels: ['b'], complete: false });
  expect(await read(partial)).toMatchObject([{ labels: ['a', 'b'], complete: false }]);
  expect(await goldOf(by({ labels: ['a', 'b'] }, { labels: ['a'] }, { labels: 'b,a' }))).toEqual([
    ['a', 'b'],
  ]);
  await expect(read(by({ labels: ['a', 'b'] }, { labels: ['a'] }))).rejects.toMatchObject(
    failure('INPUT_INVALID', /disagree/),
  );
});

describe('score', () => {
  const gold = each((text, labels) => ({ text, labels }));
  const FOUND = [['bug', 'fee'], ['fee'], ['late'], [], ['bug', 'fee', 'late']];
  const scores = FOUND.map((labels) => columns(labels, 0.8, 0.3));

  // Correct, predicted and gold are 2, 2, 2 for bug; 2, 3, 3 for fee; 1, 2, 2 for late.
  test.each([
    ['items', FOUND.map((labels) => ({ labels }))],
    [
      'lines',
      fileOf('a.tsv', `id\tlabel\n${FOUND.map((labels, at) => `${at}\t${labels.join(', ')}\n`).join('')}`),
    ],
    ["spaCy's scores", fileOf('a.jsonl', jsonl(scores.map((cats) => ({ cats }))))],
    [
      "a pipeline's",
      fileOf('a.jsonl', jsonl(scores.map((all) => NAMES.map((label) => ({ label, score: all[label] }))))),
    ],
    [
      'zero-shot',
      fileOf('a.jsonl', jsonl(scores.map((all) => ({ labels: NAMES, scores: Object.values(all) })))),
    ],
  ])('gives micro and macro F1 for %s', async (_, predictions) => {
    const { f1, macro, documents } = await score({ predictions, gold });
    expect([f1, macro.f1, documents]).toEqual([
      expect.closeTo(5 / 7),
      expect.closeTo((1 + 2 / 3 + 1 / 2) / 3),
      5,
    ]);
  });

  test('takes an empty list among single labels for none', async () => {
    const predictions = rowsIn({ labels: [] }, { labels: ['a'] });
    expect(await score({ predictions, gold: table('a', 'a') })).toMatchObject({ precision: 1, recall: 0.5 });
  });
});

const label = fc.constantFrom(
  'a',
  'b',
  'a,b',
  'Home, Garden',
  'x; y',
  'C#',
  '0',
  '1',
  '-',
  '(none)',
  '="it\'s"',
  'O',
);
const text = fc.string({
  unit: fc.constantFrom('a', '😀', '\n', '\t', ' ', '"', ',', '=', '['),
  maxLength: 8,
});
const labelled = fc.array(
  fc.record({ text, labels: fc.uniqueArray(label, { maxLength: 3 }), aimed: fc.boolean() }),
  {
    minLength: 1,
    maxLength: 4,
  },
);
const documentsOf = (rows) =>
  rows.map(({ text, labels, aimed }, at) => ({
    id: `d${at}`,
    text: `No${text}`,
    labels,
    target: aimed ? { start: 0, end: 2 } : undefined,
  }));
const readBack = async (file) =>
  (await read(file)).map(({ id, text, target, label, labels = [label] }) => ({ id, text, labels, target }));

test.each(['jsonl', 'csv', 'tsv'])('predictions read back the same from %s', (format) =>
  fc.assert(
    fc.asyncProperty(labelled.map(documentsOf), async (documents) => {
      const output = join(folderOf(), `a.${format}`);
      const rows = documents.map((document) => ({
        document,
        prediction: { labels: document.labels, scores: {} },
      }));
      await writePredictions(rows, { format, output });
      expect(await readBack(output)).toEqual(documents);
      expect(await score({ predictions: output, gold: output })).toMatchObject({ f1: 1, macro: { f1: 1 } });
    }),
    SEEDED,
  ),
);

test('a format for spans names the kind of model', () =>
  expect(checkPredictionOutput({ format: 'conll' }, 'multi-label')).rejects.toMatchObject(
    failure('OPTION_INVALID', /is a multi-label classifier.*jsonl, csv or tsv/),
  ));

describe('a sheet', () => {
  function filled(documents, changes) {
    const suggestions = documents.map(({ labels, ...row }) => ({ ...row, suggested: { labels } }));
    const rows = parse([...formatSuggestions(suggestions, 'csv')].join(''), { bom: true, columns: true });
    const edited = rows.map((row, at) => ({ ...row, ...changes(at) }));
    return fileOf('a.csv', stringify(edited, { header: true, quoted: true }));
  }

  test('gives each guess that is confirmed', () =>
    fc.assert(
      fc.asyncProperty(labelled.map(documentsOf), async (documents) => {
        expect(await readBack(filled(documents, () => ({ checked: 'yes' })))).toEqual(documents);
      }),
      SEEDED,
    ));

  test('gives what a person types', async () => {
    const answers = [
      [{}, undefined],
      [{ labels: 'ui, docs' }, ['ui', 'docs']],
      [{ labels: 'fee; Home, Garden' }, ['fee', 'Home, Garden']],
      [{ labels: '3,5' }, ['3', '5']],
      [{ labels: '(None)' }, []],
      [{ labels: '[]' }, []],
      [{ suggested: '', checked: 'yes' }, []],
      [{ suggested: 'bug, late', checked: 'yes' }, ['bug', 'late']],
      [{ checked: 'partly' }, 'bug'],
    ];
    const documents = answers.map((_, id) => ({ id, text: 'A', labels: ['bug'] }));
    const file = filled(documents, (at) => answers[at][0]);
    expect(await goldOf(file)).toEqual(answers.map(([, expected]) => expected));
    expect([(await read(file)).at(-1).complete, await warningsOf(file)]).toEqual([false, []]);
  });
});

describe('the commands', () => {
  const model = tinyModel('bert-multi-label');
  const gold = [
    { text: 'Ann met June on Monday.', labels: ['name', 'day'] },
    { text: 'No rain since Friday.', labels: ['rain', 'day'] },
    { text: 'It is on.', labels: [] },
  ];
  const { folder, run } = workspace({ 'gold.jsonl': jsonl(gold) });
  const data = join(folder, 'gold.jsonl');

  test.each(['jsonl', 'csv', 'tsv'])('predict writes %s that scores as evaluate does', async (format) => {
    const predictions = join(folder, `out.${format}`);
    expect(await run('predict', model, data, '-o', predictions)).toMatchObject({ status: 0, stderr: '' });
    const { f1, macro, byLabel } = await evaluate({ model, data, threads: 1 });
    expect(f1).toBeGreaterThan(0);
    expect(await score({ predictions, gold: data })).toMatchObject({ f1, macro, byLabel });
    expect(await evaluate({ model, data: predictions, threads: 1 })).toMatchObject({ f1: 1, documents: 3 });
  });

  test("suggest's guesses come back from Label Studio, whose interface allows several", async () => {
    const suggest = (...flags) => run('suggest', model, data, '-n', '3', '--threads', '1', ...flags);
    const guesses = parseLines((await suggest()).stdout).map(({ suggested }) => suggested.labels);
    const { stderr } = await suggest('--format', 'label-studio', '-o', 'tasks.json');
    expect(stderr).toMatch(/<Choices name="label" toName="text" choice="multiple">\s+<Choice value="rain"/);
    const file = join(folder, 'tasks.json');
    const tasks = JSON.parse(readFileSync(file, 'utf8')).map((task) => ({
      ...task,
      annotations: task.predictions,
    }));
    writeFileSync(file, JSON.stringify(tasks));
    expect(guesses.flat()).not.toEqual([]);
    expect((await goldOf(file)).map((labels = []) => [labels].flat())).toEqual(guesses);
  });

  test('a classifier refuses a row with several classes', () =>
    expect(evaluate({ model: tinyModel('bert-classifier'), data })).rejects.toMatchObject({
      ...failure('INPUT_INVALID', /2 classes/),
      line: 1,
    }));
});
