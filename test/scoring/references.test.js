import { join } from 'node:path';
import fc from 'fast-check';
import { writePredictions } from '../../dist/formats/index.js';
import { score } from '../../dist/index.js';
import { anaforaFiles, fileOf, folderOf, read } from '../formats/support.js';
import { reference } from '../support/python.js';

function expectSameScores(ours, theirs) {
  const close = (numbers) =>
    Object.fromEntries(Object.entries(numbers).map(([key, value]) => [key, expect.closeTo(value, 12)]));
  const { precision, recall, f1, byLabel } = theirs;
  expect(f1).toBeGreaterThan(0.1);
  expect(f1).toBeLessThan(0.9);
  expect(ours).toMatchObject(close({ precision, recall, f1 }));
  expect(Object.keys(ours.byLabel).sort()).toEqual(Object.keys(byLabel).sort());
  for (const [label, each] of Object.entries(byLabel)) expect(ours.byLabel[label]).toMatchObject(close(each));
}

test('entities and scores are those of seqeval, on any sequence of tags', async () => {
  const typed = ['PER', 'Day-Of-Week'].flatMap((type) => [...'BIIES'].map((prefix) => `${prefix}-${type}`));
  const tag = fc.constantFrom('O', 'O', 'O', ...typed);
  const token = fc.tuple(tag, fc.option(tag, { freq: 2 }));
  const sentences = fc.sample(fc.array(token, { minLength: 1 }), { seed: 7, numRuns: 500 });
  const gold = sentences.map((tokens) => tokens.map(([right]) => right));
  const predictions = sentences.map((tokens) => tokens.map(([right, wrong]) => wrong ?? right));
  const conll = (tags) => tags.map((sentence) => sentence.map((each) => `w ${each}\n`).join('')).join('\n');
  const files = {
    gold: fileOf('gold.conll', conll(gold)),
    predictions: fileOf('system.conll', conll(predictions)),
  };

  const expected = reference('seqeval_scores.py', { gold, predictions });
  expectSameScores(await score(files), expected);
  const entities = (await read(files.gold)).map(({ spans }) =>
    spans.map(({ label, start, end }) => [label, start / 2, (end - 1) / 2]),
  );
  expect(entities).toEqual(expected.entities);
});

test('scores are those of anaforatools, which reads what we write', async () => {
  const characters = ['a', '😀', '\r\n', 'ï', ' ', 'b', '\r\n', 'c'];
  const text = characters.join('');
  const indexOf = (offset) => characters.slice(0, offset).join('').length;
  const range = fc
    .tuple(fc.nat(3), fc.integer({ min: 1, max: 2 }))
    .map(([start, length]) => [start, start + length]);
  const goldSpan = fc
    .tuple(range, fc.constantFrom('', '', '', ';6,8'))
    .map(([first, second]) => `${first}${second}`);
  const gold = fc.array(fc.tuple(goldSpan, fc.constantFrom('Year', 'R&amp;D', 'Event')), {
    maxLength: 20,
    size: 'max',
  });
  const predicted = fc.array(fc.tuple(range, fc.constantFrom('Year', 'Year', 'R&D', 'Last')));
  const cases = fc.sample(fc.tuple(gold, predicted), { seed: 7, numRuns: 40 });
  const files = cases.map(([entities], index) => anaforaFiles(`news/d${index}`, text, entities));
  const folder = folderOf(Object.assign({ 'unlabelled/unlabelled': text }, ...files));

  const rows = (await read(folder, { ignoreLabels: true })).map((document) => {
    const [, spans] = cases[Number(/\d*$/.exec(document.id)[0])];
    const placed = spans.map(([[start, end], label]) => ({
      start: indexOf(start),
      end: indexOf(end),
      label,
    }));
    return { document, prediction: { id: document.id, spans: placed } };
  });
  const [xml, lines] = ['system', 'system.jsonl'].map((name) => join(folderOf(), name));
  await writePredictions(rows, { format: 'anafora', output: xml });
  await writePredictions(rows, { format: 'jsonl', output: lines });

  const expected = reference('anafora_scores.py', { gold: folder, predictions: xml, exclude: ['Event'] });
  for (const predictions of [xml, lines, rows.map(({ prediction }) => prediction)]) {
    expectSameScores(await score({ predictions, gold: folder }), expected);
  }
});
