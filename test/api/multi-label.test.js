// Several labels for one text, through every call.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { evaluate, exportOnnx, score, suggest } from '../../dist/index.js';
import { chooseThresholds } from '../../dist/tasks/multi-label/thresholds.js';
import { tinyModel } from '../support/models.js';
import { reference } from '../support/python.js';
import { LEARNING, multiLabelled, textsOf, TOPICS } from '../support/toy.js';
import {
  adapt,
  f1Of,
  failure,
  FORCEFUL,
  listOf,
  load,
  newFolder,
  readJson,
  toyClassifier,
  toyTagger,
  train,
} from './support.js';

const stopped = (rows) => rows.map((row) => ({ ...row, text: `${row.text} .` }));
const unseen = stopped(multiLabelled(40, 9));
const texts = textsOf(unseen);
const sorted = ({ labels }) => labels.toSorted();

/** One label has to be learned after the others. */
const LONGER = { epochs: 16, learningRate: 0.005, weightDecay: 0.5 };

let toy;
beforeAll(async () => {
  toy = await toyTagger({ data: [...multiLabelled(128), ...stopped(multiLabelled(128, 7))], ...LONGER });
});

test('gold with several labels on a row makes a multi-label model, which is saved as one', async () => {
  expect(toy.report).toMatchObject({ task: 'multi-label', goldFit: 1, warnings: [] });
  expect(readJson(toy.output, 'config.json').problem_type).toBe('multi_label_classification');
  const model = await load(toy.output, { task: 'multi-label' });
  expect([model.kind, model.labels]).toEqual(['multi-label', ['day', 'person', 'weather']]);
  expect((await model.predict(texts)).map(sorted)).toEqual(unseen.map(sorted));
  await expect(load(toy.output, { task: 'classification' })).rejects.toMatchObject(
    failure('WRONG_TASK', /multi-label/),
  );
});

test('the scores are the sigmoids of transformers, for its models and for ours', async () => {
  const folders = [tinyModel('bert-multi-label'), toy.output];
  const some = texts.slice(0, 4);
  const expected = reference(
    'saved_models.py',
    folders.map((folder) => ({ job: 'read', folder, task: 'classification', texts: some })),
  );
  for (const [index, folder] of folders.entries()) {
    const predictions = await (await load(folder)).predict(some);
    const sigmoids = expected[index].logits.map((logit) => expect.closeTo(1 / (1 + Math.exp(-logit)), 4));
    expect(predictions.flatMap(({ scores }) => Object.values(scores))).toEqual(sigmoids);
    for (const { labels, scores } of predictions) {
      const likeliest = Object.keys(scores).sort((a, b) => scores[b] - scores[a]);
      expect(labels).toEqual(likeliest.filter((label) => scores[label] >= 0.5));
    }
  }
});

test('F1 is micro-averaged, and macro F1 is the mean over the labels', async () => {
  const rows = (all) => all.map((labels, id) => ({ id, text: `text ${id}`, labels }));
  const gold = rows([['a', 'b'], ['a'], [], ['a', 'c']]);
  const metrics = await score({ gold, predictions: rows([['a'], ['a', 'b'], ['c'], ['a', 'c']]) });
  // a: 3 of 3 right. b: none right. c: 1 right of 2 predicted.
  expect(metrics).toMatchObject({ precision: 4 / 6, recall: 4 / 5, documents: 4 });
  expect(metrics.f1).toBeCloseTo(8 / 11);
  expect(metrics.macro.f1).toBeCloseTo((1 + 0 + 2 / 3) / 3);
});

describe('thresholds', () => {
  test('the common one has the best F1 of any', () => {
    const row = fc.tuple(fc.integer({ min: 1, max: 19 }), fc.boolean());
    const check = (cases) => {
      const rows = cases.map(([score, holds]) => ({
        document: { holds },
        prediction: { scores: { a: score / 20 } },
      }));
      const f1At = (threshold) => {
        const found = cases.filter(([score]) => score / 20 >= threshold);
        const gold = cases.filter(([, holds]) => holds).length;
        return (2 * found.filter(([, holds]) => holds).length) / (gold + found.length || 1);
      };
      const { thresholds } = chooseThresholds(rows, ({ holds }) => (holds ? ['a'] : []));
      expect(f1At(thresholds.a)).toBeCloseTo(Math.max(...cases.map(([score]) => f1At(score / 20))));
    };
    fc.assert(fc.property(fc.array(row, { minLength: 1 }), check), { seed: 1 });
  });

  test('are chosen on dev, and kept by a saved model and an export', async () => {
    // Two labels in three go missing, so the model learns that each is unlikely.
    const data = multiLabelled(288).map((row, index) => (index % 3 ? { ...row, labels: [] } : row));
    const dev = multiLabelled(60, 5).map((row) => ({ ...row, text: `in ${row.text}` }));
    const [plain, tuned] = [
      await toyTagger({ data, ...LONGER }),
      await toyTagger({ data, ...LONGER, dev, test: unseen }),
    ];
    expect(
      Object.values(readJson(tuned.output, 'acclimate.json').thresholds).every(
        (threshold) => threshold < 0.45,
      ),
    ).toBe(true);
    const { f1 } = tuned.report.test.adapted;
    expect(f1).toBeGreaterThan(0.2 + (await f1Of(plain.model, unseen)));
    const output = newFolder();
    await exportOnnx({ model: tuned.output, output });
    for (const model of [tuned.output, output])
      expect((await evaluate({ model, data: unseen, threads: 1 })).f1).toBe(f1);
  });
});

describe('adapt', () => {
  const data = textsOf(multiLabelled(96, 1, { ...TOPICS, other: 'June' }));

  test('a hint adds its label wherever its phrase is, and the report shows that', async () => {
    const report = join(newFolder(), '../report.html');
    const method = { name: 'auto', ...FORCEFUL };
    const result = await adapt({
      model: toy.model,
      data,
      hints: listOf({ June: 'day' }),
      method,
      report,
      test: unseen,
    });
    expect(sorted(await result.model.predict('the rain June in'))).toEqual(['day', 'weather']);
    expect(result.report.hints).toMatchObject({ matched: 1 });
    expect(result.report.classes.byLabel.day.adapted).toBeGreaterThan(
      result.report.classes.byLabel.day.source,
    );
    const page = readFileSync(report, 'utf8');
    for (const part of ['gold labels in 40 documents', 'Macro F1', '<dt>labels</dt>'])
      expect(page).toContain(part);
  });

  test('labels teach a new one, and a row that is not complete says nothing of the others', async () => {
    const complete = multiLabelled(96, 2, { ...TOPICS, month: 'June' });
    const partial = multiLabelled(96, 3).map(({ text }) => ({
      text: `${text} June`,
      labels: ['month'],
      complete: false,
    }));
    const method = { name: 'auto', ...FORCEFUL, labelledLearningRate: 0.005, labelledEpochs: 8 };
    const { model } = await adapt({
      model: toy.model,
      data,
      labelled: [...complete, ...partial],
      addLabels: true,
      method,
    });
    expect(await f1Of(model, multiLabelled(40, 4, { ...TOPICS, month: 'June' }))).toBeGreaterThan(0.95);
  });

  test('teacher-student makes a model surer of each label, and keeps its answers', async () => {
    const doubt = async (model) =>
      (await model.predict(texts))
        .flatMap(({ scores }) => Object.values(scores))
        .reduce((sum, p) => sum + p * (1 - p), 0);
    const method = {
      name: 'teacher-student',
      learningRate: 1e-3,
      threshold: 0.5,
      dropout: false,
      epochs: 3,
      labels: 'hard',
    };
    const { model, report } = await adapt({ model: toy.model, data: textsOf(multiLabelled(96, 1)), method });
    expect(report.keptEpoch).toBe(3);
    expect(await doubt(model)).toBeLessThan(await doubt(toy.model));
    expect(await f1Of(model, unseen)).toBe(1);
  });

  test.each(['ptst', 'prototypes'])('%s is refused', (method) =>
    expect(adapt({ model: toy.model, data, method })).rejects.toMatchObject(
      failure('WRONG_TASK', /multi-label/),
    ),
  );
});

test('suggest gives the guessed labels', async () => {
  const rows = await suggest({ model: toy.model, data: texts, n: 5 });
  const guesses = await toy.model.predict(textsOf(rows));
  expect(rows.map(({ suggested }) => suggested)).toEqual(guesses.map(({ labels }) => ({ labels })));
  expect(new Set(textsOf(rows)).size).toBe(5);
});

test('a classifier refuses a row with several classes, and rows of one each can train a multi-label model', async () => {
  const data = [{ text: 'no <e> rain </e>', labels: ['1', '-1'] }];
  await expect(evaluate({ model: (await toyClassifier()).model, data })).rejects.toMatchObject(
    failure('INPUT_INVALID', /2 classes/),
  );
  const single = multiLabelled(64).filter(({ labels }) => labels.length === 1);
  const { model } = await train({
    ...LEARNING,
    model: tinyModel('roberta-encoder'),
    data: single,
    task: 'multi-label',
  });
  expect(model.kind).toBe('multi-label');
});
