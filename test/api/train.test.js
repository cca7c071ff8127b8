import { tinyModel } from '../support/models.js';
import { classified, ENTITIES, LEARNING, placesOf, sentence, tagged } from '../support/toy.js';
import { f1Of, failure, load, readJson, toyClassifier, toyTagger, train, weightsIn } from './support.js';

const bare = tinyModel('roberta-encoder');
const unseen = tagged(24, 9);
const tagsIn = (folder) => Object.values(readJson(folder, 'config.json').id2label);

let tagger;
beforeAll(async () => (tagger = await toyTagger({ test: unseen })));

describe('from a bare encoder', () => {
  test('a tagger learns a toy task, and its report has no source to compare with', async () => {
    const { model, report, output } = tagger;
    expect(model).toMatchObject({ kind: 'tagger', labels: ['Day-Of-Week', 'PER'] });
    expect(await f1Of(model, unseen)).toBe(1);
    expect(await f1Of(output, unseen)).toBe(1);
    expect(report).toMatchObject({ units: 'words', scheme: 'bio', collapsed: false, warnings: [] });
    expect(report.test).toEqual({ adapted: expect.objectContaining({ f1: 1 }), summary: 'F1 100.0.' });
  });

  test.each([
    ['iob1', 5],
    ['bioes', 9],
  ])('under %s, with %d tags', async (scheme, tags) => {
    const { output } = await toyTagger({ scheme });
    expect(tagsIn(output)).toHaveLength(tags);
    expect(await f1Of(output, unseen)).toBe(1);
  });

  test('under plain, each unit is a span', async () => {
    const entities = { NAME: ['Ann', 'June'], DAY: ['Monday'] };
    const { model, output } = await toyTagger({ scheme: 'plain', data: tagged(128, 0, { entities }) });
    expect(tagsIn(output)).toEqual(['O', 'DAY', 'NAME']);
    const { spans } = await model.predict('the Ann June met Monday.');
    expect(spans.map(({ text, label }) => `${text} ${label}`)).toEqual([
      'Ann NAME',
      'June NAME',
      'Monday DAY',
    ]);
  });

  test('gold that ends inside words makes the units pieces, or else a warning', async () => {
    const inside = (documents) =>
      documents.map(({ text, spans }) => ({
        text,
        spans: spans.map((span) => (span.label === 'PER' ? span : { ...span, end: span.start + 3 })),
      }));
    const { model, report } = await toyTagger({ data: inside(tagged(128)) });
    expect(report.units).toBe('pieces');
    expect(await f1Of(model, inside(unseen))).toBe(1);
    const forced = await toyTagger({ data: inside(tagged(8)), units: 'words', epochs: 1 });
    expect(forced.report.warnings[0]).toMatch(/^\d+ of 16 gold spans cannot be tagged/);
  });

  test('partial gold teaches what it marks, and nothing of the rest', async () => {
    // Two entities in three go unmarked. Taken for O, they would outvote the others.
    const partial = (complete) => [
      ...tagged(48, 1),
      ...tagged(192, 2).map(({ text, spans }, index) => ({
        text,
        spans: spans.slice(0, Number(index % 3 === 0)),
        complete,
      })),
    ];
    expect(await f1Of((await toyTagger({ data: partial(false) })).model, unseen)).toBe(1);
    expect(await f1Of((await toyTagger({ data: partial(true) })).model, unseen)).toBeLessThan(0.6);
  });

  test('sentences longer than the model are learned in windows', async () => {
    const { model, report } = await toyTagger({ data: tagged(24, 0, { clauses: 16 }), batchSize: 4 });
    expect(report.corpus).toMatchObject({ sentences: 24, trainedSentences: 24 });
    expect(report.corpus.tokens).toBeGreaterThan(24 * 100);
    expect(await f1Of(model, tagged(2, 5, { clauses: 30 }))).toBe(1);
  });

  test('a classifier gets tokens for its markers, skips the gold label 0, and needs a target', async () => {
    const { model, report, output } = await toyClassifier({
      data: [...classified(128), { text: '<e> in </e>', label: 0 }],
    });
    expect(model).toMatchObject({ kind: 'classifier', labels: ['-1', '1'] });
    expect(report.warnings).toEqual([expect.stringMatching(/^1 document.*label 0/)]);
    expect(await f1Of(output, classified(24, 9))).toBe(1);
    expect(readJson(output, 'config.json').vocab_size).toBe(readJson(bare, 'config.json').vocab_size + 2);
    await expect((await load(output)).predict('no rain')).rejects.toMatchObject(
      failure('INPUT_INVALID', /no target/),
    );
  });

  test('a classifier keeps its own markers, and a target is the same as marked text', async () => {
    const data = classified(8).map(({ text, label }) => ({
      label,
      text: text.replace('<e>', '[[').replace('</e>', ']]'),
    }));
    const model = await load((await toyClassifier({ data, markers: ['[[', ']]'], epochs: 1 })).output);
    const [marked, given] = await model.predict([
      'no [[ rain ]] is',
      { text: 'no rain is', target: { start: 3, end: 7 } },
    ]);
    expect(given.scores).toEqual(marked.scores);
  });
});

describe('from a trained model', () => {
  const entities = { ...ENTITIES, Cue: ['not'] };
  const wider = tagged(128, 3, { entities });

  test('a new label is an error that says what to do', () =>
    expect(train({ model: tagger.model, data: wider })).rejects.toMatchObject(
      failure('INPUT_INVALID', /"Cue".*addLabels/),
    ));

  test('addLabels learns it, and leaves the source as it was', async () => {
    const test = tagged(24, 4, { entities });
    const { model, report } = await train({
      model: tagger.model,
      data: wider,
      test,
      addLabels: true,
      ...LEARNING,
    });
    expect(model.labels).toEqual(['Day-Of-Week', 'PER', 'Cue']);
    expect(report.test.adapted.f1).toBe(1);
    expect(report.test.source.byLabel.Cue.recall).toBe(0);
    expect(report.test.summary).toMatch(/better than the source/);
    expect(tagger.model.labels).toHaveLength(2);
    expect(await f1Of(tagger.model, unseen)).toBe(1);
  });

  test('addLabels keeps the head’s old rows, and rules may name the new label', async () => {
    const rules = [{ phrase: 'since', label: 'Cue' }];
    const { model, output } = await toyTagger({
      model: tagger.model,
      data: wider,
      addLabels: true,
      learningRate: 0,
      epochs: 1,
      rules,
    });
    const [before, after] = [await weightsIn(tagger.output), await weightsIn(output)];
    expect(after['head.output.weight'].slice(0, 5 * 32)).toEqual(before['head.output.weight']);
    expect(after['crf.transitions'].slice(7, 12)).toEqual(before['crf.transitions'].slice(5, 10));
    expect(placesOf(await model.predict('since'))).toEqual([{ start: 0, end: 5, label: 'Cue' }]);
  });

  test('labelMap renames the gold, or drops it as O', async () => {
    const data = [sentence(['the', ['Ann', 'NAME'], 'is', ['not', 'Cue']]), { text: 'no gold' }];
    const { model, report } = await train({
      model: tagger.model,
      labelled: data,
      labelMap: { NAME: 'PER', Cue: 'O' },
    });
    expect(model.labels).toEqual(tagger.model.labels);
    expect(report.warnings).toEqual([expect.stringMatching(/^1 document\(s\) have no gold/)]);
  });

  test('a classifier gains a class', async () => {
    const data = classified(6, 0, { 1: 'no', '-1': 'the', maybe: 'not' });
    const { model } = await train({ model: tinyModel('bert-classifier'), data, addLabels: true, epochs: 1 });
    expect(Object.keys((await model.predict(data[0])).scores).sort()).toEqual(['-1', '1', 'maybe']);
  });
});

test.each([
  ['no gold', { data: ['Ann met June.'] }, 'NO_GOLD', /gold/],
  ['no data', { data: [] }, 'EMPTY_CORPUS', /no text/],
  ['no entity', { data: [{ text: 'the rain', spans: [] }] }, 'NOTHING_TO_LEARN', /no entity/],
  ['one class', { data: [{ text: 'the rain', label: 'wet' }] }, 'NOTHING_TO_LEARN', /one class/],
  [
    'classes for a tagger',
    { model: tinyModel('bert-tagger'), data: classified(2) },
    'WRONG_TASK',
    /classification/,
  ],
  ['spans for the task classification', { task: 'classification', data: unseen }, 'WRONG_TASK', /tagging/],
  ['gold under both names', { data: unseen, labelled: unseen }, 'OPTION_INVALID', /not as both/],
  ['a method’s setting', { data: unseen, temperature: 2 }, 'OPTION_INVALID', /"temperature"/],
])('training on %s is an error', (_, options, code, message) =>
  expect(train({ model: bare, ...options })).rejects.toMatchObject(failure(code, message)),
);
