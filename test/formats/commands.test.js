import { pathToFileURL } from 'node:url';
import { evaluate } from '../../dist/index.js';
import { adapt, load } from '../api/support.js';
import { parseLines, start, workspace } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { fileOf, jsonl } from './support.js';

const tagger = tinyModel('bert-tagger');
const NOTES = 'key;body\nn1;🌧 Ann met June on Monday.\nn2;No rain since Friday.\n';

test.each(
  [
    ['-o', 'out.csv'],
    ['-o', 'out.conll.gz'],
    ['-o', 'out', '--format', 'brat'],
  ].map((flags) => [flags]),
)('predict %j writes what evaluate reads as gold', async (flags) => {
  const { folder, run } = workspace({ 'notes.csv': NOTES });
  const columns = ['--text-column', 'body', '--id-column', 'key'];
  expect(await run('predict', tagger, 'n*.csv', ...columns, ...flags)).toMatchObject({
    status: 0,
    stderr: '',
  });
  const { f1, byLabel, warnings } = await evaluate({
    model: tagger,
    data: `${folder}/${flags[1]}`,
    threads: 1,
  });
  expect({ f1, warnings }).toEqual({
    f1: 1,
    warnings: [expect.stringMatching(/own output/)],
  });
  expect(byLabel).not.toEqual({});
});

test('predict reads standard input once', async () => {
  const { child, ended } = start(['predict', tagger, '-']);
  child.stdin.end('Ann met June.');
  expect(parseLines((await ended).stdout)).toMatchObject([{ id: 'stdin', text: 'Ann met June.' }]);
});

test('the library takes the column options', async () => {
  const model = await load(tagger);
  const predictions = await model.predict(pathToFileURL(fileOf('a.csv', NOTES)), {
    textColumn: 'body',
    idColumn: 'key',
  });
  expect(predictions.map(({ id }) => id)).toEqual(['n1', 'n2']);
});

test('gold spans off the boundaries of units are counted, and still scored', async () => {
  const model = await load(tagger, { units: 'words' });
  const label = model.labels[0];
  // The last document goes on over several blocks.
  const long = 'Ann met June. '.repeat(2000);
  const gold = fileOf(
    'gold.jsonl',
    jsonl([
      { text: 'Ann met June.', spans: [{ start: 0, end: 3, label }] },
      {
        text: 'Ann met June.',
        spans: [
          { start: 0, end: 2, label },
          { start: 9, end: 12, label },
        ],
      },
      {
        text: long,
        spans: [
          { start: 0, end: 3, label },
          { start: long.length - 6, end: long.length - 2, label },
        ],
      },
    ]),
  );
  const warning = expect.stringMatching(/^2 of 5 gold spans start or end inside .*words.*gold\.jsonl:2/);
  const { byLabel, warnings } = await evaluate({ model, data: gold });
  expect([byLabel[label].gold, warnings]).toEqual([5, [warning]]);
  const { report } = await adapt({
    model,
    data: ['Ann met June.'],
    method: { name: 'ptst', epochs: 1 },
    test: gold,
  });
  expect(report.warnings).toContainEqual(warning);
});

test('output that a person has corrected is gold like any other', async () => {
  const model = await load(tagger);
  const [{ spans }] = await model.predict(['Ann met June on Monday.']);
  const warningsOn = async (kept) =>
    (
      await evaluate({
        model,
        data: fileOf('a.jsonl', jsonl([{ text: 'Ann met June on Monday.', spans: kept }])),
      })
    ).warnings;
  expect(await warningsOn(spans)).toEqual([expect.stringMatching(/own output/)]);
  expect(await warningsOn(spans.slice(1))).toEqual([]);
});
