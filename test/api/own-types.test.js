// `labelSet`, and what becomes of the source's own labels.
import { suggest } from '../../dist/index.js';
import { tinyModel } from '../support/models.js';
import { classified, ENTITIES, LEARNING, tagged, textsOf } from '../support/toy.js';
import { adapt, f1Of, failure, listOf, shown, toyClassifier, toyTagger, train, TOY_AUTO } from './support.js';

const WITH_PLACES = { ...ENTITIES, place: ['Nairobi'] };
const only = (labels, rows) =>
  rows.map((row) => ({ ...row, spans: row.spans.filter(({ label }) => labels.includes(label)) }));
const [data, gold, test_] = [1, 2, 3].map((seed) => tagged(48, seed, { entities: WITH_PLACES }));

let tagger;
beforeAll(async () => (tagger = (await toyTagger()).model));
const run = (options) => adapt({ model: tagger, data: textsOf(data), method: TOY_AUTO, ...options });

test('new types need no addLabels, and those that are left out go away', async () => {
  const labelSet = ['place', 'PER'];
  const { model } = await run({ labelSet, labelled: only(labelSet, gold) });
  expect(model.labels.toSorted()).toEqual(['PER', 'place']);
  expect(await f1Of(model, only(labelSet, test_))).toBe(1);
});

test('a type that is left out does not become another, even with no labels', async () => {
  const { model } = await run({ data: textsOf(tagged(96, 1)), labelSet: ['PER'] });
  expect(await f1Of(model, only(['PER'], tagged(48, 3)))).toBe(1);
});

test.each([
  ['labelSet', { labelSet: Object.keys(WITH_PLACES), labelled: only(['place'], gold) }],
  ['addLabels', { addLabels: true, labelled: only(['place'], gold) }],
  [
    'covers',
    { addLabels: true, labelled: only(['place'], gold).map((row) => ({ ...row, covers: ['place'] })) },
  ],
])('gold that marks only a new type keeps the old ones, with %s', async (_, options) => {
  const { model, report } = await run(options);
  expect(report.decisions.join(' ')).toMatch(/so the source's own .* stood in/);
  expect(await f1Of(model, test_)).toBe(1);
});

test('without relabel, that gold wipes the old types out', async () => {
  const method = { ...TOY_AUTO, relabel: false };
  const { model } = await run({ addLabels: true, labelled: only(['place'], gold), method });
  expect(await f1Of(model, only(['place'], test_))).toBe(1);
});

test('a classifier keeps the classes of which the gold has no example', async () => {
  const cues = { 1: 'no', '-1': 'the', maybe: 'Friday' };
  const { model } = await adapt({
    ...{ model: (await toyClassifier()).model, data: textsOf(classified(48, 1)), method: TOY_AUTO },
    ...{ labelSet: Object.keys(cues), labelled: classified(24, 2, { maybe: 'Friday' }) },
  });
  const rows = classified(30, 3, cues);
  expect((await model.predict(textsOf(rows))).map(({ label }) => label)).toEqual(
    rows.map(({ label }) => label),
  );
});

test('a hint seeds a new type', async () => {
  const { model } = await run({ labelSet: Object.keys(WITH_PLACES), hints: listOf({ Nairobi: 'place' }) });
  expect(shown(await model.predict('the Ann met Nairobi on Monday.'))).toEqual([
    'Ann=PER',
    'Nairobi=place',
    'Monday=Day-Of-Week',
  ]);
});

test('a bare encoder is given the types, in train, adapt and suggest', async () => {
  const [model, labelSet] = [tinyModel('roberta-encoder'), [...Object.keys(WITH_PLACES), 'unseen']];
  const trained = await train({ model, data: gold, labelSet, ...LEARNING, epochs: 2 });
  const adapted = await run({ model, labelSet: labelSet.slice(0, 3), labelled: gold });
  expect(trained.model.labels.toSorted()).toEqual(labelSet.toSorted());
  expect(await f1Of(adapted.model, test_)).toBeGreaterThan(0.9);
  const rows = await suggest({ model, data: textsOf(data), labelSet, n: 5, threads: 1 });
  expect(rows.map(({ suggested }) => suggested)).toEqual(Array(5).fill({ spans: [] }));
});

test.each([
  [{ labelSet: ['PER', 'per'] }, 'OPTION_INVALID', /twice/],
  [{ labelSet: ['B-PER', 'I-PER'] }, 'OPTION_INVALID', /has tags/],
  [{ labelSet: ['drug'] }, 'NOTHING_TO_LEARN', /drug/],
])('%j is refused', (options, code, message) =>
  expect(run(options)).rejects.toMatchObject(failure(code, message)),
);
