// What `test` compares the result with, and what would flatter it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { tinyModel } from '../support/models.js';
import { classified, sentence, tagged } from '../support/toy.js';
import {
  adapt,
  f1Of,
  failure,
  folderOf,
  listOf,
  load,
  newFolder,
  sweep,
  train,
  withValues,
} from './support.js';

const model = tinyModel('bert-tagger');
const data = tagged(6);
const still = { name: 'ptst', epochs: 1, learningRate: 1e-12, temperature: 1 };

test('the rules that a source came with are no gain, and new ones are', async () => {
  const folder = newFolder();
  await (await load(model, { rules: listOf({ Monday: 'Day-Of-Week', Friday: 'Day-Of-Week' }) })).save(folder);
  const own = await f1Of(folder, data);
  expect(own).toBeGreaterThan(await f1Of(model, data));

  const call = { model: folder, data, test: data, method: still };
  const { test: same } = (await adapt(call)).report;
  expect(same).toMatchObject({ source: { f1: own }, difference: 0, interval: [0, 0] });

  const rules = listOf({ Monday: 'Day-Of-Week', Friday: 'Day-Of-Week', Ann: 'PER', 'Ann June': 'PER' });
  const { test: more } = (await adapt({ ...call, rules })).report;
  expect(more.source.f1).toBe(own);
  expect(more.difference).toBeGreaterThan(0);
});

test('rules may name a label that the labelled rows add', async () => {
  const labelled = [sentence(['met', ['Ann', 'NEW']])];
  const call = { model, data, labelled, addLabels: true, method: { ...still, labelledEpochs: 1 } };
  const { model: adapted } = await adapt({ ...call, rules: listOf({ rain: 'NEW' }) });
  expect((await adapted.predict('rain')).spans).toMatchObject([{ label: 'NEW', score: 1 }]);
});

test('a source scores 0 on a positive class that was added to it', async () => {
  const gold = classified(6, 0, { 1: 'no', '-1': 'the', maybe: 'since' });
  const test = gold.map((row) => ({ ...row, text: `${row.text} again` }));
  const call = { model: tinyModel('bert-classifier'), data: gold, test, epochs: 1 };
  const { report } = await train({ ...call, addLabels: true, positive: 'maybe' });
  expect(report.test.source).toMatchObject({ positive: 'maybe', f1: 0 });
});

test("a sweep's runs are not reused for a model that differs below its head, or for other rules", async () => {
  const call = { model, data, method: still, grid: { epochs: [1] }, output: newFolder() };
  await sweep(call);
  const other = await withValues('bert-tagger', 'layers.0.output_norm.bias', [3]);
  await expect(sweep({ ...call, model: other })).rejects.toMatchObject(failure('OUTPUT_EXISTS', /model/));
  await expect(sweep({ ...call, rules: listOf({ rain: 'PER' }) })).rejects.toMatchObject(
    failure('OUTPUT_EXISTS', /rules/),
  );
});

test.each([
  [{ 'config.json': '{}' }],
  [{ 'config.json': '{}', 'members/list.txt': 'Ann' }],
  [{ 'acclimate.json': '{}', 'model.safetensors': '', 'annotations.json': '[]' }],
])('overwrite spares a folder that is more than a model: %j', async (files) => {
  const output = folderOf(files);
  await expect(adapt({ model, data, output, overwrite: true })).rejects.toMatchObject({
    code: 'OUTPUT_EXISTS',
  });
  expect(Object.keys(files).filter((name) => !existsSync(join(output, name)))).toEqual([]);
});
