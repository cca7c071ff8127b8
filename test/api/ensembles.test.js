import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { openModel } from '../../dist/model/open.js';
import { freeState } from '../../dist/model/state.js';
import { change, changedModel } from '../pretrained/support.js';
import { tinyModel } from '../support/models.js';
import { differing } from '../support/numbers.js';
import { classified, placesOf, tagged } from '../support/toy.js';
import { adapt, failure, load, newFolder, readJson, weightsIn, withValues } from './support.js';

const data = tagged(10);
const method = { name: 'ptst', epochs: 2, batchSize: 4, learningRate: 1e-4, temperature: 1, frozenLayers: 1 };
const conventions = { units: 'words', scheme: 'bio' };

/** An ensemble's folder, put together from models of one kind. */
function ensembleOf(task, members) {
  const folder = newFolder();
  members.forEach(({ from }, index) =>
    cpSync(from, join(folder, 'members', `${index}`), { recursive: true }),
  );
  const listed = members.map(({ group = 0 }, index) => ({ folder: `members/${index}`, group }));
  const manifest = { formatVersion: 1, task, temperature: 1, source: { name: 'tiny' }, members: listed };
  return change(folder, {
    'acclimate.json': JSON.stringify({ ...manifest, ...(task === 'tagging' && conventions) }),
  });
}

async function sharedDepthOf(folder) {
  const state = await openModel(folder, {});
  await freeState(state);
  return state.network.sharedDepth;
}

describe('an adapted ensemble of taggers', () => {
  const ensemble = [{ seed: 0 }, { seed: 5, group: 1, learningRate: 2e-5 }];
  const output = newFolder();
  let result;
  beforeAll(
    async () =>
      (result = await adapt({
        model: tinyModel('bert-tagger'),
        data,
        method: { ...method, ensemble },
        seed: 2,
        output,
      })),
  );

  test('has members that equal separate runs', async () => {
    expect(result.report.members).toMatchObject([
      { seed: 2, group: 0 },
      { seed: 7, group: 1 },
    ]);
    const alone = newFolder();
    await adapt({
      model: tinyModel('bert-tagger'),
      data,
      method: { ...method, learningRate: 2e-5 },
      seed: 7,
      output: alone,
    });
    expect(differing(await weightsIn(join(output, 'members/1')), await weightsIn(alone), 0)).toEqual([]);
  });

  test('predicts the union of its groups, and of two spans that overlap keeps the likelier', async () => {
    const members = await Promise.all(
      [0, 1].map(async (index) => (await load(join(output, `members/${index}`))).predict(data)),
    );
    const seen = { dropped: 0, fromSecond: 0 };
    for (const [index, prediction] of (await result.model.predict(data)).entries()) {
      const offered = members.flatMap((own) => own[index].spans).sort((a, b) => b.score - a.score);
      const kept = [];
      for (const span of offered)
        if (kept.every(({ start, end }) => end <= span.start || start >= span.end)) kept.push(span);
      expect(placesOf(prediction)).toEqual(placesOf({ spans: kept.sort((a, b) => a.start - b.start) }));
      seen.dropped += offered.length - kept.length;
      seen.fromSecond += kept.filter((span) => members[1][index].spans.includes(span)).length;
    }
    expect(Math.min(seen.dropped, seen.fromSecond)).toBeGreaterThan(0);
  });

  test('shares its frozen stages again once it is loaded', async () => {
    expect(readJson(output, 'acclimate.json').members).toEqual([
      { folder: 'members/0', group: 0 },
      { folder: 'members/1', group: 1 },
    ]);
    expect(await sharedDepthOf(output)).toBe(2);
  });

  test('cannot be trained further', () =>
    expect(adapt({ model: result.model, data, method })).rejects.toMatchObject(
      failure('MODEL_UNSUPPORTED', /members\/0/),
    ));
});

test('within a group, taggers predict as one model with their mean scores', async () => {
  const biased = (values) => withValues('bert-tagger', 'head.output.bias', values);
  const members = [{ from: await biased([3, 0, 0, -2, 0]) }, { from: await biased([-1, 1, 0, 4, 1]) }];
  const [ensemble, mean] = [
    await load(ensembleOf('tagging', members)),
    await load(await biased([1, 0.5, 0, 1, 0.5]), conventions),
  ];
  const [found, expected] = [await ensemble.predict(data), await mean.predict(data)];
  expect(found.map(placesOf)).toEqual(expected.map(placesOf));
  expect(found[0].spans[0].score).toBeCloseTo(expected[0].spans[0].score, 5);
});

test('members that differ in their first layer share only the embeddings, and each runs its own', async () => {
  const members = [
    { from: changedModel('bert-classifier') },
    { from: await withValues('bert-classifier', 'layers.0.output_norm.bias', Array(16).fill(3)) },
  ];
  const folder = ensembleOf('classification', members);
  expect(await sharedDepthOf(folder)).toBe(1);
  const [whole, ...own] = await Promise.all(
    [folder, ...members.map(({ from }) => from)].map(async (name) => (await load(name)).predict('no rain')),
  );
  const votes = own.filter(({ label }) => label === '1').length;
  expect(own[0].score).not.toBeCloseTo(own[1].score, 3);
  expect(whole.scores[1]).toBeCloseTo((votes + (own[0].scores[1] + own[1].scores[1]) / 2) / 3, 5);
});

test('classifiers vote: two who lean outvote one who is sure, and the surer settles a tie', async () => {
  const sure = async (bias) => ({ from: await withValues('bert-classifier', 'head.output.bias', [0, bias]) });
  const { scores } = await (await load((await sure(0)).from)).predict('no rain');
  const level = Math.log(scores['-1'] / scores[1]);
  const [leaning, certain] = [await sure(level + 0.1), await sure(level - 20)];
  const labelOf = async (members) =>
    (await (await load(ensembleOf('classification', members))).predict('no rain')).label;
  expect(await labelOf([certain, leaning, leaning])).toBe('1');
  expect(await labelOf([leaning, certain])).toBe('-1');
});

test('members of different shapes are refused', () =>
  expect(
    load(
      ensembleOf(
        'tagging',
        ['bert-tagger', 'roberta-tagger'].map((name) => ({ from: tinyModel(name) })),
      ),
    ),
  ).rejects.toMatchObject(failure('MODEL_CORRUPT', /members.1/)));

describe('the preset paper', () => {
  const run = async (name, own, model, given) =>
    (await adapt({ model: tinyModel(model), data: given, method: { name, ...own }, preset: 'paper' })).report;

  test('of ptst leaves out sentences of more than 30 tokens', async () => {
    const report = await run('ptst', {}, 'bert-tagger', [
      Array(30).fill('rain').join(' '),
      Array(31).fill('rain').join(' '),
    ]);
    expect(report.settings).toMatchObject({
      threshold: 0.95,
      temperature: 2.56,
      learningRate: 9e-6,
      batchSize: 50,
      epochs: 5,
    });
    expect(report.corpus).toMatchObject({ sentences: 2, trainedSentences: 1 });
  });

  test('of teacher-student is two groups of three that freeze nothing, under what the user sets', async () => {
    const report = await run('teacher-student', { epochs: 1, threshold: 0.1 }, 'bert-tagger', data);
    expect(report.settings).toMatchObject({
      freezeEmbeddings: false,
      frozenLayers: 0,
      adamEpsilon: 1e-6,
      batchSize: 16,
    });
    expect(report.members.map(({ seed, group, epochs }) => [seed, group, epochs.length])).toEqual([
      ...Array(3).fill([32, 0, 1]),
      ...Array(3).fill([42, 1, 1]),
    ]);
  });

  test('of prototypes is five members that share the whole encoder', async () => {
    const folder = newFolder();
    const { report } = await adapt({
      model: tinyModel('roberta-classifier'),
      data: classified(8),
      method: { name: 'prototypes', preset: 'paper' },
      output: folder,
    });
    expect(report.settings).toMatchObject({ learningRate: 5e-5, batchSize: 32, epochs: 2, memoryShare: 0.2 });
    expect(report.members).toHaveLength(5);
    expect(await sharedDepthOf(folder)).toBe(4);
  });
});
