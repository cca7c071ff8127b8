// Each kind of run is stopped and resumed again and again: within epochs, at their ends, and between stages.
import { defineMethod, fit, meanTeacherTerm, softLabelTerm } from '../../dist/experimental.js';
import { adapt, load, toyClassifier, toyTagger, train } from '../api/support.js';
import { tinyModel } from '../support/models.js';
import { classified, sentence, tagged, textsOf } from '../support/toy.js';
import { expectResumable } from './support.js';

// Five steps to an epoch, of which the last is short.
const FIT = { epochs: 3, batchSize: 4, learningRate: 2e-3 };
const texts = textsOf(tagged(18, 3));
const instances = textsOf(classified(18, 3));
const TEACHER = { name: 'teacher-student', ...FIT, threshold: 0.5, teacherPeriod: 0.6, smoothing: 0.7 };

let tagger, classifier;
beforeAll(async () => {
  [tagger, classifier] = [(await toyTagger()).model, (await toyClassifier()).model];
}, 300_000);

test('ptst, stopped after every step', async () => {
  await expectResumable(
    adapt,
    { model: tagger, data: texts, method: { name: 'ptst', ...FIT, epochs: 2 } },
    1,
  );
});

test('teacher-student, whose teacher is older than the checkpoint', async () => {
  const report = await expectResumable(adapt, { model: tagger, data: texts, method: TEACHER }, 2);
  expect(report.keptEpoch).toBeGreaterThan(0);
});

test.each([true, false])('prototypes, with memory %s', async (memory) => {
  const method = { name: 'prototypes', ...FIT, memory, memoryPeriod: 0.6 };
  await expectResumable(adapt, { model: classifier, data: instances, method }, 4);
});

test('auto, with hints', async () => {
  const hints = [{ phrase: 'rain', label: 'PER' }];
  const options = { model: tagger, data: texts, hints, method: { name: 'auto', ...FIT, learningRate: 0.01 } };
  expect((await expectResumable(adapt, options, 4)).keptEpoch).toBeGreaterThan(0);
});

test('an ensemble whose members each go on to hints and labels', async () => {
  const options = {
    model: tagger,
    data: texts,
    hints: [{ phrase: 'rain', label: 'PER' }],
    labelled: [...tagged(9, 5), sentence(['on', ['June', 'Month']])],
    addLabels: true,
    method: { ...TEACHER, epochs: 2, labelledEpochs: 2, ensemble: [{}, { learningRate: 1e-3, group: 1 }] },
  };
  const { members } = await expectResumable(adapt, options, 5);
  for (const { epochs } of members)
    expect([...new Set(epochs.map(({ stage }) => stage))]).toEqual(['method', 'hints', 'labelled']);
});

test('a run that goes back to the epoch that its dev set chose', async () => {
  const method = { name: 'ptst', ...FIT, epochs: 8, learningRate: 4e-3, temperature: 8, patience: 3 };
  const report = await expectResumable(adapt, { model: tagger, data: texts, dev: tagged(20, 7), method }, 5);
  expect(report.keptEpoch).toBeLessThan(report.epochs.length);
});

test('train, from a bare encoder, with a cache that fills in another order and a falling rate', async () => {
  const options = { model: tinyModel('roberta-encoder'), data: tagged(18, 3), ...FIT };
  await expectResumable(train, options, 4);
});

test('train, with every layer, new tokens and a dev set', async () => {
  const data = classified(18, 3);
  const options = { model: tinyModel('roberta-encoder'), data, dev: data, ...FIT, freezeEmbeddings: false };
  await expectResumable(train, options, 5);
});

test('a method that keeps all its past teachers, in int8', async () => {
  const method = defineMethod({
    name: 'all-teachers',
    tasks: ['tagging'],
    defaults: FIT,
    async fit(run, settings) {
      const terms = [];
      return fit(run, settings, {
        async terms(step) {
          if (step.starts(0.8)) terms.push(await softLabelTerm(run, await step.outputs(), { sharpen: true }));
          if (step.index === 3) terms.push(await meanTeacherTerm(run, 0.5));
          return terms;
        },
      });
    },
  });
  const model = await load(tinyModel('bert-tagger'), { precision: 'int8' });
  await expectResumable(adapt, { model, data: texts, method }, 3);
});
