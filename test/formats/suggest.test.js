import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { formatSuggestions } from '../../dist/formats/suggestions.js';
import { adapt, savedBytes } from '../api/support.js';
import { failure as failedRun, parseLines, workspace } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { entitiesOf, failure, fileOf, jsonl, read, warningsOf } from './support.js';

const guess = (id, text, ...entities) => ({
  id,
  text,
  source: { id: 'a.txt', start: 0 },
  sourceOffset: 0,
  suggested: {
    spans: entities.map(([label, words]) => {
      const start = text.indexOf(words);
      return { start, end: start + words.length, label, text: words, score: 0.5 };
    }),
  },
});
const TAGGED = [
  guess('a', '😀 Zoë [1] left on\r\nMonday.', ['PER', 'Zoë'], ['Day', 'Monday']),
  guess('b', '=Ann met "June", twice.', ['PER', 'Ann']),
  guess('c', 'May it rain.', ['PER', 'May']),
  guess('d', 'No one came.'),
];
const CLASSIFIED = [
  {
    ...guess('a', '😀 no rain, rain'),
    target: { start: 12, end: 16 },
    suggested: { label: '-1', score: 0.6 },
  },
  { ...guess('b', 'no snow'), target: { start: 3, end: 7 }, suggested: { label: '-1', score: 0.7 } },
];

const written = (rows, format) => [...formatSuggestions(rows, format)].join('');
const goldOf = (documents) =>
  documents.map((document) => (document.spans ? entitiesOf(document) : document.label));

/** As a spreadsheet saves it again, with each row's cells changed. */
function edited(csv, changes, options) {
  const rows = parse(csv, { bom: true, columns: true }).map((row, index) => ({ ...row, ...changes[index] }));
  return stringify(rows, { header: true, record_delimiter: 'windows', quoted_match: /[\r\n]/, ...options });
}

/** As Label Studio exports a task. */
const exported = (task, index, annotations) => ({
  id: index + 1,
  data: task.data,
  predictions: task.predictions,
  drafts: [{ result: task.predictions[0].result }],
  annotations: annotations.map((annotation) => ({
    was_cancelled: false,
    ground_truth: false,
    ...annotation,
  })),
});
const PARTLY = {
  from_name: 'coverage',
  to_name: 'text',
  type: 'choices',
  value: { choices: ['Partly labelled'] },
};

describe.each([
  ['jsonl', 'a.jsonl'],
  ['csv', 'a.csv'],
  ['label-studio', 'a.json'],
])('suggestions as %s', (format, name) => {
  test.each([[TAGGED], [CLASSIFIED]])(
    'read back with their ids, texts and targets, and no gold (%#)',
    async (rows) => {
      const documents = await read(fileOf(name, written(rows, format)));
      expect(documents.map(({ origin, ...document }) => document)).toEqual(
        rows.map(({ id, text, target }) => ({ id, text, target })),
      );
    },
  );
});

describe('a sheet', () => {
  const sheet = written(TAGGED, 'csv');

  test('shows each guess in its text, and holds no formula', () => {
    const [first, second] = parse(sheet, { bom: true, columns: true });
    expect(first.suggested).toBe('😀 [Zoë](PER) \\[1\\] left on\r\n[Monday](Day).');
    expect(second).toMatchObject({ text: `'=Ann met "June", twice.`, spans: '', checked: '' });
  });

  test.each([',', ';', '\t'])(
    'gives what was checked, corrected or partly labelled (%j)',
    async (delimiter) => {
      const changes = [
        { checked: 'Yes' },
        { spans: '=[Ann](PER) met  "[June ](PER)", twice. ' },
        { suggested: '[May](O) it rain.', checked: 'partly' },
        { checked: 'x' },
      ];
      const documents = await read(
        fileOf(delimiter === '\t' ? 'a.txt' : 'a.csv', edited(sheet, changes, { delimiter })),
      );
      expect(goldOf(documents)).toEqual([
        [
          ['PER', 'Zoë'],
          ['Day', 'Monday'],
        ],
        [
          ['PER', 'Ann'],
          ['PER', 'June'],
        ],
        [['O', 'May']],
        [],
      ]);
      expect(documents.map(({ complete }) => complete)).toEqual([undefined, undefined, false, undefined]);
    },
  );

  test('gives no gold for a guess that was changed and not checked', async () => {
    const changes = [{ checked: 'no' }, {}, { suggested: 'May it [rain](PER).' }];
    expect(goldOf(await read(fileOf('a.csv', edited(sheet, changes))))).toEqual(Array(4).fill(undefined));
  });

  test("gives a classifier's label, or its guess once checked", async () => {
    const changes = [{ checked: 'yes' }, { label: '1', checked: 'yes' }];
    expect(goldOf(await read(fileOf('a.csv', edited(written(CLASSIFIED, 'csv'), changes))))).toEqual([
      '-1',
      '1',
    ]);
  });

  test.each([
    [{ checked: 'maybe' }, /"checked".*yes or partly/],
    [{ spans: '[May](PER) it snow.' }, /differs from the text/],
    [{ suggested: '[May](PER it rain.', checked: 'yes' }, /differs from the text/],
    [{ suggested: '', checked: 'yes' }, /differs from the text/],
  ])('with %j is an error at its line', async (change, pattern) => {
    const file = fileOf('a.csv', edited(sheet, [{}, {}, change]));
    await expect(read(file)).rejects.toMatchObject({ ...failure('INPUT_INVALID', pattern), line: 6 });
  });
});

describe('Label Studio', () => {
  const tasks = JSON.parse(written(TAGGED, 'label-studio'));
  const resultOf = (index) => tasks[index].predictions[0].result;

  test('is given each guess as a prediction, in code points', () => {
    expect(tasks[0].data).toEqual({ text: TAGGED[0].text, input_id: 'a' });
    expect(resultOf(0)[0]).toMatchObject({
      from_name: 'label',
      to_name: 'text',
      type: 'labels',
      value: { start: 2, end: 5, text: 'Zoë', labels: ['PER'] },
    });
  });

  test.each([0, 2])('gives only submitted annotations as gold (indented by %i)', async (indent) => {
    const annotations = [
      [{ result: resultOf(0) }],
      [{ result: [...resultOf(1), PARTLY] }],
      [{ result: resultOf(2), was_cancelled: true }],
      [{ result: [] }],
    ];
    const rows = tasks.map((task, index) => exported(task, index, annotations[index]));
    const documents = await read(fileOf('project-1.json', JSON.stringify(rows, null, indent)));
    expect(goldOf(documents)).toEqual([
      [
        ['PER', 'Zoë'],
        ['Day', 'Monday'],
      ],
      [['PER', 'Ann']],
      undefined,
      [],
    ]);
    expect(documents[1]).toMatchObject({ id: 'b', complete: false });
  });

  test('of several annotations, the ground truth or else the latest is read, with a warning', async () => {
    const [old, late] = [
      { result: resultOf(2), updated_at: '2024-01-01' },
      { result: [], updated_at: '2024-02-01' },
    ];
    const rows = [
      exported(tasks[2], 0, [late, old]),
      exported(tasks[2], 1, [{ ...old, ground_truth: true }, late]),
    ];
    const file = fileOf('a.json', JSON.stringify(rows));
    expect(goldOf(await read(file))).toEqual([[], [['PER', 'May']]]);
    expect(await warningsOf(file)).toEqual([expect.stringMatching(/several annotations/)]);
  });

  test("gives a classifier's choice, and never a label that was only imported", async () => {
    const [first, second] = JSON.parse(written(CLASSIFIED, 'label-studio'));
    const rows = [
      exported(first, 0, first.predictions),
      { data: { ...second.data, label: '1' }, annotations: [] },
    ];
    const documents = await read(fileOf('a.json', JSON.stringify(rows)));
    expect(goldOf(documents)).toEqual(['-1', undefined]);
    expect(documents[0].target).toEqual(CLASSIFIED[0].target);
  });

  test('an annotation of another kind is not taken for "no entity"', async () => {
    const result = [{ from_name: 'topic', type: 'taxonomy', value: { taxonomy: [['Weather']] } }];
    const file = fileOf('a.json', JSON.stringify([exported(tasks[0], 0, [{ result }])]));
    expect(goldOf(await read(file))).toEqual([undefined]);
    expect(await warningsOf(file)).toEqual([expect.stringMatching(/no gold/)]);
  });

  test('its JSON-MIN and CSV exports read alike', async () => {
    const rows = [
      {
        ...tasks[1].data,
        id: 2,
        label: [resultOf(1)[0].value],
        coverage: 'Partly labelled',
        annotation_id: 7,
      },
      { ...tasks[2].data, id: 3, annotation_id: '' },
      { ...tasks[3].data, id: 4, annotation_id: 8 },
    ];
    for (const file of [
      fileOf('a.json', JSON.stringify(rows)),
      fileOf('a.csv', stringify(rows, { header: true })),
    ]) {
      const documents = await read(file);
      expect(goldOf(documents)).toEqual([[['PER', 'Ann']], undefined, []]);
      expect(documents[0]).toMatchObject({ id: 'b', complete: false });
    }
  });
});

describe('the command', () => {
  const model = tinyModel('bert-tagger');
  const NOTE = '🌧 Ann met June on Monday. No rain since Friday. The 🌧 rain is on. Ann is in, since Monday.';
  const { folder, run } = workspace({ 'notes/a.txt': NOTE });
  const suggest = (...flags) => run('suggest', model, 'notes', '--threads', '1', ...flags);
  const contentOf = (name) => readFileSync(join(folder, name), 'utf8');

  test('each format, once labelled, adapts the model as the same gold does', async () => {
    const rows = parseLines((await suggest('-n', '3')).stdout);
    expect(rows).toHaveLength(3);
    const slice = (text, start, length) => [...text].slice(start, start + length).join('');
    for (const { text, source } of rows) expect(slice(NOTE, source.start, [...text].length)).toBe(text);
    expect(rows.flatMap(({ suggested }) => suggested.spans)).not.toEqual([]);

    // The first is confirmed, the second partly, and the third not at all.
    const gold = [
      { text: rows[0].text, spans: rows[0].suggested.spans },
      { text: rows[1].text, spans: rows[1].suggested.spans, complete: false },
    ];
    writeFileSync(join(folder, 'gold.jsonl'), jsonl(gold));
    writeFileSync(join(folder, 'a.jsonl'), jsonl(rows.map((row, index) => ({ ...row, ...gold[index] }))));
    expect(await suggest('-n', '3', '-o', 'a.csv')).toMatchObject({ status: 0, stdout: '' });
    writeFileSync(
      join(folder, 'a.csv'),
      edited(contentOf('a.csv'), [{ checked: 'yes' }, { checked: 'partly' }]),
    );
    const { stdout, stderr } = await suggest('-n', '3', '--format', 'label-studio');
    expect(stderr).toMatch(/<Labels name="label" toName="text">\s+<Label value="/);
    const annotate = ({ predictions: [{ result }] }, index) =>
      [[{ result }], [{ result: [...result, PARTLY] }], []][index];
    const tasks = JSON.parse(stdout).map((task, index) => exported(task, index, annotate(task, index)));
    writeFileSync(join(folder, 'a.json'), JSON.stringify(tasks));

    const adapted = (name) =>
      adapt({ model, data: [NOTE], method: { name: 'ptst', epochs: 1 }, labelled: join(folder, name) });
    const weightsOf = async (result) => (await savedBytes(result.model))['model.safetensors'];
    const expected = await weightsOf(await adapted('gold.jsonl'));
    for (const name of ['a.jsonl', 'a.csv', 'a.json']) {
      const result = await adapted(name);
      expect(result.report.warnings).toContainEqual(expect.stringMatching(/^1 document\(s\) have no gold/));
      expect(await weightsOf(result)).toBe(expected);
    }

    const next = parseLines((await suggest('--labelled', 'a.csv', '--random')).stdout).map(
      ({ text }) => text,
    );
    expect(next).toHaveLength(2);
    expect(next.filter((text) => gold.some((row) => row.text === text))).toEqual([]);
  });

  test('suggestions that nobody labelled are not gold', async () => {
    const labelled = fileOf('a.csv', written(TAGGED, 'csv'));
    await expect(adapt({ model, data: [NOTE], labelled })).rejects.toMatchObject({ code: 'NO_GOLD' });
  });

  test('a wrong format and an existing output are refused', async () => {
    expect(await suggest('--format', 'xlsx')).toMatchObject(failedRun('OPTION_INVALID'));
    expect(await suggest('-o', 'notes/a.txt')).toMatchObject(failedRun('OPTION_INVALID'));
    await suggest('-o', 'twice.csv');
    expect(await suggest('-o', 'twice.csv')).toMatchObject(failedRun('OUTPUT_EXISTS'));
  });
});
