// Hints, and a few labels: what each teaches, and which wins.
import { jsonLines } from '../cli/run.js';
import { classified, ENTITIES, sentence, tagged, textsOf } from '../support/toy.js';
import {
  adapt,
  f1Of,
  failure,
  fileOf,
  filesIn,
  FORCEFUL,
  listOf,
  load,
  newFolder,
  shown,
  toyClassifier,
  toyTagger,
} from './support.js';

const DAY = 'Day-Of-Week';
const data = textsOf(tagged(96, 1));
const method = { name: 'auto', ...FORCEFUL };
const LABELLING = { labelledEpochs: 8, labelledLearningRate: FORCEFUL.learningRate };

let tagger;
let classifier;
beforeAll(async () => {
  tagger = await toyTagger();
  classifier = (await toyClassifier()).model;
});

describe('a tagger’s hint', () => {
  const TEXT = 'the rain is on Ann June and Monday.';
  const [ANN, MONDAY] = ['Ann June=PER', `Monday=${DAY}`];

  test.each([
    ['adds an entity', 'rain,PER', ['rain=PER', ANN, MONDAY]],
    ['changes a type', 'MONDAY,per', [ANN, 'Monday=PER']],
    ['says "never an entity"', 'Monday,O', [ANN]],
    ['leaves a longer name that holds such a phrase', 'June,O', [ANN, MONDAY]],
    ['with several labels keeps one that the source gives', `Monday,PER or ${DAY}`, [ANN, MONDAY]],
    [
      'with several labels adds one of them',
      `rain,PER\nrain,${DAY}`,
      [expect.stringMatching(/^rain=/), ANN, MONDAY],
    ],
    ['that allows O adds nothing', 'rain,PER/O', [ANN, MONDAY]],
  ])('%s', async (_, rows, expected) => {
    const hints = fileOf('hints.csv', `phrase,label\n${rows}\n`);
    const { model, report } = await adapt({ model: tagger.model, data, hints, method });
    expect(report).toMatchObject({ hints: { phrases: 1, matched: 1 }, collapsed: false, warnings: [] });
    expect(shown(await model.predict(TEXT))).toEqual(expected);
  });

  test('teaches what the list lacks, which the same rules cannot, and is not saved', async () => {
    const names = ['Bob', 'Kim', 'Lee', 'Ted', 'Zoe', 'Guy'];
    const among = (PER, seed) => tagged(96, seed, { entities: { ...ENTITIES, PER } });
    const list = names.map((phrase) => ({ phrase, label: 'PER' }));
    const output = newFolder();
    await adapt({ model: tagger.model, data: among(names, 1), hints: list, method, output });
    const unlisted = among(['Kay', 'Leo'], 2);
    expect(await f1Of(await load(tagger.output, { rules: list }), unlisted)).toBeLessThan(0.8);
    expect(await f1Of(output, unlisted)).toBeGreaterThan(0.95);
    expect(filesIn(output)).toEqual(filesIn(tagger.output));
  });

  test('is a stage of its own after a named method, and one that matches nothing is counted', async () => {
    const hints = listOf({ rain: 'PER', snow: 'PER' });
    const { report } = await adapt({
      model: tagger.model,
      data,
      hints,
      method: { name: 'ptst', epochs: 1, dropout: false },
    });
    expect(report.epochs.map(({ stage }) => stage).join(' ')).toMatch(/^method( hints)+$/);
    expect(report.epochs.at(-1).loss).toBeLessThan(report.epochs[1].loss);
    expect(report.hints).toEqual({ phrases: 2, matched: 1, matches: data.join().match(/rain/g).length });
    expect(report.warnings).toContainEqual(expect.stringMatching(/^1 of 2 hints match nothing/));
  });

  test('with a label that the model lacks is named by its line', async () => {
    const file = fileOf('hints.csv', 'Ann,PER\nrain,PER or Weather\n');
    await expect(adapt({ model: tagger.model, data, hints: file })).rejects.toMatchObject({
      ...failure('INPUT_INVALID', /"Weather".*PER/),
      file,
      line: 2,
    });
  });

  test('loses to gold', async () => {
    const hints = listOf({ rain: 'PER' });
    const labelled = tagged(64, 2, { entities: { ...ENTITIES, [DAY]: ['Monday', 'rain'] } }).filter(
      ({ text, spans }) =>
        spans.filter(({ start }) => text.startsWith('rain', start)).length === text.split('rain').length - 1,
    );
    const { model } = await adapt({
      model: tagger.model,
      data,
      hints,
      labelled,
      method: { ...method, ...LABELLING },
    });
    expect(shown(await model.predict(TEXT))).toEqual([`rain=${DAY}`, ANN, MONDAY]);
  });
});

describe('a classifier’s hint', () => {
  test('teaches a cue that the source has wrong', async () => {
    const cued = (seed) => classified(96, seed, { 1: 'no the', '-1': 'the' });
    expect(await f1Of(classifier, cued(2))).toBeLessThan(1);
    const { model } = await adapt({
      model: classifier,
      data: cued(1),
      hints: listOf({ 'no the': '1', the: '-1' }),
      method,
    });
    expect(await f1Of(model, cued(2))).toBe(1);
  });

  test.each([
    ['no is on is on is on <e> rain </e>', 1],
    ['<e> rain </e> is no', 1],
    ['no is on is on is on is <e> rain </e>', 0],
    ['It is no. The <e> rain </e>', 0],
    ['is <e> no rain </e>', 0],
    ['no change in <e> rain </e>', 0],
  ])('in %j is a cue %d time(s)', async (text, matches) => {
    const hints = listOf({ no: '1', 'no change': 'O' });
    const { report } = await adapt({ model: classifier, data: [text], hints });
    expect(report.hints.matches).toBe(matches);
  });

  test('that hides a cue is not said to match nothing', async () => {
    const hints = listOf({ no: '1', 'no change': 'O' });
    const { report } = await adapt({
      model: classifier,
      data: ['no <e> rain </e>', 'no change in <e> rain </e>'],
      hints,
    });
    expect(report.warnings.join()).not.toMatch(/match nothing/);
  });
});

describe('labelled', () => {
  const call = (options) =>
    adapt({ model: tagger.model, data, method: { ...method, ...LABELLING }, ...options });
  /** Sentences in which only one word is marked. */
  const marking = (word, label, complete) =>
    textsOf(tagged(128, 2))
      .filter((text) => text.includes(word))
      .map((text) => ({
        text,
        spans: [...text.matchAll(word)].map(({ index }) => ({
          start: index,
          end: index + word.length,
          label,
        })),
        complete,
      }));
  const found = async ({ model }) => shown(await model.predict('the rain is on Ann June and Monday.'));

  test('that is partly labelled teaches only what it marks', async () => {
    const partly = await call({ labelled: fileOf('gold.jsonl', jsonLines(marking('rain', 'PER', false))) });
    expect(await found(partly)).toEqual(['rain=PER', 'Ann June=PER', `Monday=${DAY}`]);
    expect(partly.report.epochs.at(-1).stage).toBe('labelled');
    expect(await found(await call({ labelled: marking('rain', 'PER', true) }))).toEqual(['rain=PER']);
  });

  test('may mark a span as no entity', async () =>
    expect(await found(await call({ labelled: marking('Monday', 'O', false) }))).toEqual(['Ann June=PER']));

  test('may add a label, if asked', async () => {
    const labelled = marking('rain', 'Weather', false);
    await expect(call({ labelled })).rejects.toMatchObject(failure('INPUT_INVALID', /addLabels/));
    expect(await found(await call({ labelled, addLabels: true }))).toContain('rain=Weather');
  });

  test('overrules a classifier', async () => {
    const opposite = (seed) => classified(64, seed, { 1: 'the', '-1': 'no' });
    const { report } = await call({
      model: classifier,
      data: opposite(1),
      labelled: opposite(2),
      test: opposite(3),
    });
    expect(report).toMatchObject({
      labelled: { documents: 64 },
      test: { source: { f1: 0 }, adapted: { f1: 1 } },
    });
  });

  test('that is also in test is left out of it', async () => {
    const labelled = [sentence(['the', ['Ann', 'PER']])];
    const { report } = await call({ labelled, test: [...labelled, ...tagged(2)] });
    expect(report.warnings).toContainEqual(expect.stringMatching(/^Left out of test.*1 document/));
  });
});

test.each([
  ['tagger', () => tagger.model, data, 'the Zug left .', { Zug: 'PER' }],
  ['classifier', () => classifier, textsOf(classified(96, 1)), 'zug <e> fever </e> .', { zug: '1' }],
])('a %s’s hint teaches though its one match is outside the sample', async (_, model, texts, rare, list) => {
  const options = { model: model(), data: [...texts, rare], method: { ...method, sampleTokens: 30 } };
  const without = (await adapt(options)).report;
  const { report } = await adapt({ ...options, hints: listOf(list) });
  expect(report.hints).toEqual({ phrases: 1, matched: 1, matches: 1 });
  expect(report.corpus.trainedSentences).toBe(without.corpus.trainedSentences + 1);
});
