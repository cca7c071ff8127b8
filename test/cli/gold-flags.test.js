import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { tinyModel } from '../support/models.js';
import { tagged } from '../support/toy.js';
import { failure, jsonLines, parseLines, workspace } from './run.js';

const tagger = tinyModel('bert-tagger');
const rows = tagged(6);
const files = {
  'notes.txt': 'Ann met June on Monday.',
  'a.jsonl': jsonLines(rows.slice(0, 2)),
  'b.jsonl': jsonLines(rows.slice(2, 3)),
  'c.jsonl': jsonLines(rows.slice(3)),
  'rules.csv': 'rain,PER\n',
};
const quick = ['-o', 'out', '--threads', '1', '--json', '--set', 'epochs=1', '--set', 'labelledEpochs=1'];
const reportOf = ({ stdout, stderr }) => JSON.parse(stdout || JSON.stringify({ stderr }));

test.each([
  ['train', ['a.jsonl', '--test', 'b.jsonl', 'c.jsonl']],
  ['train', ['a.jsonl', '--dev=b.jsonl', 'c.jsonl']],
  ['adapt', ['notes.txt', '--labelled', 'b.jsonl', 'c.jsonl']],
])('%s refuses what a shell makes of a glob: %j', async (command, words) => {
  const { folder, run } = workspace(files);
  const result = await run(command, tagger, ...words, ...quick);
  expect(result).toMatchObject(failure('OPTION_INVALID'));
  expect(result.stderr).toMatch(/"c.jsonl" follows it/);
  expect(existsSync(join(folder, 'out'))).toBe(false);
});

test('a repeated gold flag adds its files, and may come before the paths', async () => {
  const gold = ['--labelled', 'a.jsonl', '--labelled', 'b.jsonl', '--test', 'c.jsonl'];
  const result = await workspace(files).run('adapt', tagger, ...gold, 'notes.txt', ...quick);
  expect(reportOf(result)).toMatchObject({ labelled: { documents: 3 }, test: { adapted: { documents: 3 } } });
});

test.each(['--hints', '--rules'])('a second %s is refused', async (flag) => {
  const twice = [flag, 'rules.csv', flag, 'rules.csv'];
  expect(await workspace(files).run('adapt', tagger, 'notes.txt', ...twice, ...quick)).toMatchObject(
    failure('OPTION_INVALID'),
  );
});

test.each([
  ['notes.txt', ['--input-format', 'text']],
  ['table.dat', ['--input-format', 'tsv', '--text-column', 'body', '--id-column', 'key']],
])('the flags that read %s leave its labelled suggestions readable', async (data, flags) => {
  const table = 'key\tbody\n7\tAnn met June.\n';
  const sheet = 'id,text,suggested,checked,spans\n7,Ann met June.,[Ann](PER) met June.,yes,\n';
  const { run } = workspace({ ...files, 'table.dat': table, 'round.csv': sheet });
  const gold = ['--labelled', 'round.csv', '--test', 'c.jsonl'];
  expect(reportOf(await run('adapt', tagger, data, ...flags, ...gold, ...quick))).toMatchObject({
    labelled: { documents: 1 },
  });
});

test("a suggestion's id counts code points, as its source does", async () => {
  const { run } = workspace({ 'a.txt': '😀😀 Ann met June.\n\nNo rain since Friday.' });
  const places = parseLines((await run('suggest', tagger, 'a.txt', '-n', '2')).stdout).map(
    ({ id, source }) => [id.split('@')[1], source.start],
  );
  expect(places).toContainEqual(['18', 18]);
});

test.each([
  ['predict', ['-o', 'spans.parquet']],
  ['suggest', ['-o', 'round.xlsx']],
  ['sweep', ['--grid', 'epochs=1,2', '--trials', '5']],
  ['sweep', ['--grid', 'epochs=1,2', '--seed', '3', '--seeds', '1']],
])('%s refuses what it would otherwise ignore: %j', async (command, flags) => {
  expect(await workspace(files).run(command, tagger, 'notes.txt', ...flags)).toMatchObject(
    failure('OPTION_INVALID'),
  );
});
