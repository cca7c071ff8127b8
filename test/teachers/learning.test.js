// What a model learns from a teacher, and what the user's labels change in that.
import { adapt, f1Of, toyClassifier, toyTagger, TOY_AUTO, weightsOf } from '../api/support.js';
import { classified, ENTITIES, tagged, textsOf } from '../support/toy.js';

const entities = { ...ENTITIES, place: ['Nairobi'] };
const [data, mine, unseen] = [
  [120, 1],
  [24, 2],
  [48, 3],
].map(([count, seed]) => tagged(count, seed, { entities }));
const changed = (change) => data.map((row, index) => ({ ...row, spans: change(row, index) }));

let tagger;
beforeAll(async () => (tagger = (await toyTagger()).model));
const run = (options) =>
  adapt({
    model: tagger,
    data: textsOf(data),
    labelSet: Object.keys(entities),
    method: TOY_AUTO,
    ...options,
  });

test('a teacher alone teaches a new type, and is said to be unchecked', async () => {
  const { model, report } = await run({ teacher: { labels: data } });
  expect(report.teacher).toMatchObject({ kind: 'labels', checked: false, used: true });
  expect(await f1Of(model, unseen)).toBe(1);
});

test('labels overrule one of its conventions, and what else it taught stays', async () => {
  const daysAsPeople = changed(({ spans }) =>
    spans.map((span) => (span.label === 'Day-Of-Week' ? { ...span, label: 'PER' } : span)),
  );
  const labelled = tagged(24, 2);
  const { model, report } = await run({ teacher: { labels: daysAsPeople }, labelled });
  expect(report.teacher).toMatchObject({
    checked: 'through its student',
    used: true,
    overruled: ['Day-Of-Week', 'PER'],
  });
  expect(await f1Of(model, unseen)).toBe(1);
});

test('a form of phrase that only the teacher marks is taken out of its answers, whatever its type', async () => {
  const withHandles = (rows, marks) =>
    rows.map(({ text, spans }, index) => ({
      text: `${text.slice(0, -1)} @ June.`,
      spans: marks
        ? [...spans, { start: text.length + 2, end: text.length + 6, label: index % 2 ? 'PER' : 'place' }]
        : spans,
    }));
  const { model, report } = await run({
    teacher: { labels: withHandles(data, true) },
    labelled: withHandles(mine, false),
  });
  expect(report.teacher).toMatchObject({ used: true, conventions: ['after "@"'], overruled: [] });
  expect(await f1Of(model, withHandles(unseen, false))).toBe(1);
});

test('a useless teacher is dismissed, and costs nothing', async () => {
  const useless = ({ text }) => ({ spans: [{ start: 0, end: text.indexOf(' '), label: 'place' }] });
  const [taught, alone] = [await run({ teacher: useless, labelled: mine }), await run({ labelled: mine })];
  expect(taught.report.teacher).toMatchObject({ checked: 'directly', used: false, score: { f1: 0 } });
  expect(taught.report.warnings.join()).toMatch(/teacher was not used/);
  expect(await weightsOf(taught)).toEqual(await weightsOf(alone));
});

test('a classifier learns a new class from a function', async () => {
  const cues = { 1: 'no', '-1': 'the', maybe: 'Friday' };
  const teacher = ({ text }) => ({
    label: Object.keys(cues).find((label) => text.includes(`${cues[label]} <e>`)),
  });
  const { model } = await adapt({
    ...{ model: (await toyClassifier()).model, data: textsOf(classified(120, 1, cues)) },
    ...{ teacher, labelSet: Object.keys(cues), method: TOY_AUTO },
  });
  const rows = classified(30, 3, cues);
  expect((await model.predict(textsOf(rows))).map(({ label }) => label)).toEqual(
    rows.map(({ label }) => label),
  );
});
