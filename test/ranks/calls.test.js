// Whole calls on several ranks, against the same calls in one process.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as alone from '../api/support.js';
import { checkpointOf, runFor, stopped } from '../resume/support.js';
import { tinyModel } from '../support/models.js';
import { differing } from '../support/numbers.js';
import { classified, tagged, textsOf } from '../support/toy.js';
import { describeWithMpi, onRanks, roughly } from './support.js';

const { newFolder, untimed, weightsIn } = alone;
// A large epsilon keeps Adam from magnifying the rounding of gradients that should be 0.
const FIT = { epochs: 2, batchSize: 8, learningRate: 1e-3, adamEpsilon: 1e-4 };
const TEACHER = { name: 'teacher-student', ...FIT, threshold: 0.5, teacherPeriod: 0.6, smoothing: 0.7 };
// The last sentence is longer than the model reads at once.
const texts = [...textsOf(tagged(39, 3)), ...textsOf(tagged(1, 4, { clauses: 30 }))];
const instances = textsOf(classified(40, 3));
const hints = [{ phrase: 'rain', label: 'PER' }];

const CALLS = {
  'ptst, with dev, test and a report': ({ tagger }) => ({
    ...{
      model: tagger,
      data: texts,
      method: { name: 'ptst', ...FIT },
      dev: tagged(9, 7),
      test: tagged(9, 8),
    },
    report: `${newFolder()}.html`,
  }),
  'ptst on a sample of many blocks, all spilled': ({ tagger }) => ({
    ...{ model: tagger, data: textsOf(tagged(1500, 2)), memory: 0 },
    method: { name: 'ptst', ...FIT, sampleTokens: 800 },
  }),
  'fewer sentences than ranks': ({ tagger }) => ({ model: tagger, data: texts.slice(0, 1), method: TEACHER }),
  'a teacher-student ensemble, then hints and labels': ({ tagger }) => ({
    ...{ model: tagger, data: texts, hints, labelled: tagged(9, 5) },
    method: { ...TEACHER, labelledEpochs: 2, ensemble: [{}, { group: 1 }] },
  }),
  prototypes: ({ classifier }) => ({
    ...{ model: classifier, data: instances },
    method: { name: 'prototypes', ...FIT, memoryPeriod: 0.6, memorySize: 3 },
  }),
  'auto on a tagger': ({ tagger }) => ({
    ...{ model: tagger, data: texts.map((text) => text.toLowerCase()), hints },
    method: { name: 'auto', ...FIT },
  }),
  'auto on a classifier': ({ classifier }) => ({ model: classifier, data: instances }),
  'train a DeBERTa, with its table of distances': () => ({
    ...{ call: 'train', model: tinyModel('deberta-v3-encoder'), data: tagged(30, 9) },
    ...{ ...FIT, freezeEmbeddings: false },
  }),
  train: ({ tagger }) => ({ call: 'train', model: tagger, data: tagged(30, 9), ...FIT }),
};

const weightsOf = (folder) =>
  weightsIn(existsSync(join(folder, 'members')) ? join(folder, 'members', '1') : folder);

describeWithMpi('ranks', () => {
  const models = {};
  beforeAll(async () => {
    models.tagger = (await alone.toyTagger()).output;
    models.classifier = (await alone.toyClassifier()).output;
  });
  const simple = (more) => ({
    model: models.tagger,
    data: texts,
    method: TEACHER,
    output: newFolder(),
    ...more,
  });

  describe('three of them', () => {
    const requests = {};
    let ranks;
    beforeAll(async () => {
      const failing = (name, more) => (requests[name] = { call: 'adapt', options: simple(), ...more });
      // These come first, to show that the job goes on after them.
      failing('other data', { odd: 2, changes: { data: texts.slice(1) } });
      failing('other settings', { odd: 1, changes: { seed: 1 } });
      failing('missing file', { odd: 1, changes: { data: join(newFolder(), 'absent.txt') } });
      failing('exception', { odd: 2, fault: 'throw', at: 3 });
      failing('existing output', { options: simple({ output: models.classifier }) });
      for (const [title, optionsOf] of Object.entries(CALLS)) {
        const { call = 'adapt', ...options } = optionsOf(models);
        requests[title] = { call, options: { ...options, output: newFolder() } };
      }
      // A rate of 0 cannot win, so the chosen model is not rank 0's.
      const grid = { labelledLearningRate: [0, 0.02, 1e30, 0.01] };
      const dev = tagged(9, 7, { entities: { PER: ['Monday'] } });
      const options = simple({
        grid,
        seeds: [0, 1],
        labelled: dev.map((row) => ({ ...row, text: row.text.replace(/\.$/, ' the.') })),
        dev,
        threads: 1,
        method: { ...TEACHER, labelledEpochs: 1 },
      });
      requests.sweep = { call: 'sweep', options, probe: texts };
      const { status, stderr, answers } = await onRanks(3, 'calls.js', requests);
      expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
      ranks = answers();
    }, 240_000);

    test.each(Object.keys(CALLS))('%s: the report and the model of one process', async (title) => {
      const { call, options } = requests[title];
      const output = newFolder();
      const expected = await alone[call]({ ...options, output, report: undefined });
      const comparable = ({ report: { ranks, spilledBytes, ...report } }) => untimed(report);
      const found = ranks.map((answers) => answers[title]);
      expect(found[0]).toMatchObject({ report: { ranks: 3 } });
      expect(comparable(found[0])).toEqual(roughly(comparable(expected)));
      for (const other of found) expect(comparable(other)).toEqual(comparable(found[0]));
      expect(differing(await weightsOf(options.output), await weightsOf(output), 1e-4)).toEqual([]);
      expect(readdirSync(dirname(options.output))).toEqual(['model']);
      if (options.report) expect(readFileSync(options.report, 'utf8')).toContain('What changed');
    });

    test('a sweep has the runs of one process, and every rank gets the chosen model', async () => {
      const { options } = requests.sweep;
      const output = newFolder();
      const { model, ...expected } = await alone.sweep({ ...options, output });
      expect(expected.warnings.join()).toContain('was left out');
      expect(expected.best.settings).toEqual({ labelledLearningRate: 0.02 });
      for (const { steps, predictions, ...result } of ranks.map(({ sweep }) => sweep)) {
        expect(untimed(result)).toEqual(untimed(expected));
        expect(predictions).toEqual(await model.predict(texts));
      }
      expect(ranks.map(({ sweep }) => sweep.steps > 0)).toEqual([true, true, true]);
      expect(alone.bytesOf(join(options.output, 'best'))).toEqual(alone.bytesOf(join(output, 'best')));
      expect(alone.filesIn(options.output)).toEqual(alone.filesIn(output));
    });

    test.each([
      ['other data', 'RANK_FAILED', /went different ways/],
      ['other settings', 'RANK_FAILED', /went different ways/],
      ['missing file', 'INPUT_NOT_FOUND', /^On rank 1 \(.+\): .*absent\.txt/],
      ['exception', 'RANK_FAILED', /^On rank 2 \(.+\): A bug in the caller/],
      ['existing output', 'OUTPUT_EXISTS', /This folder exists/],
    ])('%s on one rank fails the call on all', (name, code, message) => {
      expect(ranks[0][name].error).toEqual({ code, message: expect.stringMatching(message) });
      for (const answers of ranks) expect(answers[name]).toHaveProperty('error');
    });
  });

  test('a rank that dies ends the job, and any number of ranks go on from its checkpoint', async () => {
    const options = simple({ method: { ...TEACHER, epochs: 4 }, resume: true });
    const whole = newFolder();
    const { taken } = await runFor(Infinity, alone.adapt, { ...options, output: whole });
    const dying = async (ranks, odd, output) => {
      const request = { call: 'adapt', options: { ...options, output }, odd, fault: 'die', at: 5 };
      expect((await onRanks(ranks, 'calls.js', { request })).status).toBe(137);
      return alone.readJson(checkpointOf(output), 'run.json').index.fits[0].tally.steps;
    };
    const output = await stopped(4, alone.adapt, options);
    // Rank 0 may have been ended before it saved the last step, and is killed before it does in the second job.
    const afterTwo = await dying(2, 1, output);
    expect([8, 9]).toContain(afterTwo);
    expect(await dying(3, 0, output)).toBe(afterTwo + 4);
    const last = await runFor(Infinity, alone.adapt, { ...options, output, threads: 2 });
    expect(last.taken).toBe(taken - afterTwo - 4);
    expect(differing(await weightsIn(output), await weightsIn(whole), 1e-4)).toEqual([]);
  }, 240_000);
});
