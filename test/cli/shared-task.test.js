// SemEval-2021 Task 10's own folders, in and out. The names are its repository's, and the text is ours.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tinyModel } from '../support/models.js';
import { reference } from '../support/python.js';
import { classified, tagged, textsOf } from '../support/toy.js';
import { workspace } from './run.js';

const lines = (rows) => rows.map((row) => `${row}\n`).join('');

test('time: from practice_text to XML that anaforatools scores against practice_data as we do', async () => {
  const documents = ['AQUAINT/APW19980807.0261', 'TimeBank/AP900815-0044', 'TimeBank/ABC19980108.1830.0711'];
  const pathOf = (document) => `${document}/${document.split('/')[1]}`;
  const files = {};
  documents.forEach((document, index) => {
    const [{ text, spans }] = tagged(1, index, { clauses: 20 });
    // Two characters to Python, and four string indices.
    const entities = [...spans, { start: 0, end: 2, label: 'Event' }].map(
      ({ start, end, label }, id) =>
        `<entity><id>${id}@e</id><span>${start + 2},${end + 2}</span><type>${label}</type></entity>`,
    );
    const xml = `<data><annotations>${entities.join('')}</annotations></data>`;
    for (const root of ['practice_text', 'both']) files[`${root}/time/${pathOf(document)}`] = `🌧\r\n${text}`;
    for (const root of ['practice_data', 'both'])
      files[`${root}/time/${pathOf(document)}.TimeNorm.gold.completed.xml`] = xml;
  });
  const { folder, run } = workspace(files);
  const adapting = ['--method', 'teacher-student', '--set', 'threshold=0.3', '--test', 'both/time', '--json'];
  const { test } = JSON.parse(
    (await run('adapt', tinyModel('bert-tagger'), 'practice_text/time', '-o', 'model', ...adapting)).stdout,
  );
  await run('predict', 'model', 'practice_text/time', '--format', 'anafora', '-o', 'submission/time');

  const written = readdirSync(join(folder, 'submission/time'), { recursive: true }).filter((name) =>
    name.endsWith('.xml'),
  );
  expect(written.sort()).toEqual(
    documents.map((document) => join(`${pathOf(document)}.TimeNorm.system.completed.xml`)).sort(),
  );
  const request = {
    gold: join(folder, 'practice_data/time'),
    predictions: join(folder, 'submission/time'),
    exclude: ['Event'],
  };
  const { f1 } = reference('anafora_scores.py', request);
  expect(f1).toBeGreaterThan(0);
  expect(test.adapted.f1).toBeCloseTo(f1, 12);
  expect(JSON.parse((await run('score', 'submission/time', 'both/time', '--json')).stdout).f1).toBeCloseTo(
    f1,
    12,
  );
});

test('negation: from train.tsv and dev.tsv to a system.tsv that is scored against gold.tsv', async () => {
  const dev = classified(12, 1);
  const { folder, run } = workspace({
    'practice_text/negation/train.tsv': lines(textsOf(classified(20))),
    // The task's files are not quoted, so a quotation mark opens nothing.
    'practice_text/negation/dev.tsv': lines(textsOf(dev).with(0, `"${dev[0].text}`)),
    'practice_data/negation/gold.tsv': lines(dev.map(({ label }) => label)),
  });
  const model = tinyModel('roberta-classifier-vocab-only');
  const { stdout } = await run(
    'adapt',
    model,
    'practice_text/negation/train.tsv',
    '-o',
    'model',
    '--method',
    'prototypes',
    '--preset',
    'paper',
  );
  expect(stdout).toMatch(/^method +prototypes.*5 members/m);
  await run(
    'predict',
    'model',
    'practice_text/negation/dev.tsv',
    '--format',
    'tsv',
    '-o',
    'submission/negation/system.tsv',
  );

  const written = readFileSync(join(folder, 'submission/negation/system.tsv'), 'utf8');
  expect(written).toMatch(/^(-?1\n){12}$/);
  const predicted = written.split('\n');
  const scored = await run(
    'score',
    'submission/negation/system.tsv',
    'practice_data/negation/gold.tsv',
    '--json',
  );
  expect(JSON.parse(scored.stdout)).toMatchObject({
    documents: 12,
    accuracy: dev.filter(({ label }, at) => label === predicted[at]).length / 12,
    recall: dev.filter(({ label }, at) => label === '1' && predicted[at] === '1').length / 6,
  });
});
