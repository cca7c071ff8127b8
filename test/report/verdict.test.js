import { adviceOn } from '../../dist/report/advice.js';
import { classifierHintWords, taggerHintWords } from '../../dist/report/hint-words.js';
import { windowOn } from '../../dist/report/quotes.js';
import { verdictOf } from '../../dist/report/verdict.js';

const entities = { source: 100, adapted: 95, ratio: 0.95, retained: 1, changedSentences: 7 };
const RUN = { task: 'tagging', method: 'ptst', members: [], epochs: [{ loss: 1 }], keptEpoch: 1, entities };
const metrics = (gold, f1 = 0.5) => ({ f1, documents: 9, byLabel: { PER: { gold } } });

function tested(low, high, gold = 50) {
  const difference = (low + high) / 2;
  const [source, adapted] = [metrics(gold), metrics(gold, 0.5 + difference)];
  return { test: { source, adapted, difference, interval: [low, high] } };
}

test.each([
  ['better', tested(0.01, 0.05), /^To improve/],
  ['better', { ...tested(0.01, 0.05), collapsed: true }, /^To improve/],
  ['level', tested(-0.01, 0.09), /^To improve/],
  ['worse', tested(-0.05, -0.01), /^Run the default method/],
  ['worse', { ...tested(-0.05, -0.01), method: 'auto' }, /^To improve/],
  ['thin', tested(0.1, 0.3, 5), /^To measure/],
  ['collapsed', { collapsed: true }, /^Run the default method/],
  ['drifted', { entities: { ...entities, ratio: 0.6 } }, /^To measure/],
  ['changed', { entities: { ...entities, ratio: 0.6 }, labelled: {} }, /^To measure/],
  ['changed', { dev: metrics(50, 0.99) }, /^To measure/],
  ['unmoved', { entities: { ...entities, changedSentences: 0 } }, /^To improve/],
  ['kept', { keptEpoch: 0, ...tested(0, 0) }, /^To improve/],
  ['scored', { entities: undefined, test: { adapted: metrics(50) } }, /^To improve/],
  ['trained', { entities: undefined }, /^To measure/],
])('case %#: the finding is %s, and only a measured gain is shown as good', (expected, changes, advice) => {
  const report = { ...RUN, ...changes };
  const { finding, tone } = verdictOf(report);
  expect([finding, tone === 'good']).toEqual([expected, expected === 'better']);
  const call = { command: 'adapt', options: { model: 'm', data: 'd', output: 'o' } };
  expect(adviceOn(report, finding, call).next[0].advice).toMatch(advice);
});

function validated(low, high, more, gold) {
  const curve = [{ f1: 0.4 }, { f1: 0.5 }];
  return { crossValidation: { ...tested(low, high, gold).test, curve, slips: [], ...more } };
}

test.each([
  ['promising', validated(0.01, 0.05), /^To improve/],
  ['promising', validated(0.01, 0.05, { curve: [{ f1: 0.5 }, { f1: 0.5 }] }), /^To measure/],
  ['undecided', validated(-0.01, 0.05, { slips: [{}, {}] }), /^Check 2 labels/],
  ['undecided', validated(0.01, 0.05, {}, 5), /^To improve/],
  ['doubtful', validated(-0.05, -0.01), /^Run the default method/],
  ['spared', validated(-0.05, -0.01, { harmful: true }), /^Check that the labels/],
  ['estimated', validated(0, 0, { interval: undefined }), /^To improve/],
])('case %#: with no test set, cross-validation finds %s, as an estimate', (expected, changes, advice) => {
  const report = { ...RUN, ...changes };
  const { finding, measured } = verdictOf(report);
  expect([finding, measured]).toEqual([
    expected,
    expect.stringMatching(/^Cross-validated F1 .*quick fit.*harder/),
  ]);
  const call = { command: 'adapt', options: { model: 'm', data: 'd', output: 'o' } };
  expect(adviceOn(report, finding, call).next[0].advice).toMatch(advice);
  expect(verdictOf({ ...report, ...tested(0.01, 0.05) }).finding).toBe('better');
});

test('no sentence is drawn for one kind of gold that is already in another', () => {
  const options = { model: 'm', data: 'd', output: 'o', labelled: 'l.csv', test: 't.csv' };
  const { next, later } = adviceOn(RUN, 'thin', { command: 'adapt', options });
  for (const [{ command }] of [next, later])
    expect(command).toMatch(/^acclimate suggest o d .*l\.csv.*t\.csv/);
});

test("a tagger's hint words are the doubtful phrases that have no hint yet", async () => {
  const row = (text, score, label = 'PER') => {
    const spans = score ? [{ start: 0, end: text.length, text, label, score }] : [];
    return { text, before: spans, after: spans };
  };
  const rows = [
    ...[row('Ann', 0.99), row('Ann', 0.99), row('Bo', 0.5), row('Cy', 0.3)],
    ...[row('June', 0.9), row('june', 0), row('JUNE', 0.9, 'Month'), row('June', 0.9)],
  ];
  const words = await taggerHintWords(() => rows, ['cy']);
  expect(words.map(({ phrase }) => phrase)).toEqual(['June', 'Bo']);
  expect(Object.fromEntries(words[0].answers)).toEqual({ PER: 2, undefined: 1, Month: 1 });
});

test("a classifier's hint words are those of its unsure inputs, and not the commonest", async () => {
  const row = (text, score) => {
    const answer = { label: '1', score, scores: { 1: score } };
    return Array(5).fill({ text, before: answer, after: answer });
  };
  const words = await classifierHintWords([...row('the no', 0.99), ...row('the denies', 0.6)], []);
  expect(words.map(({ phrase }) => phrase)).toEqual(['denies']);
});

test('a quotation holds its focus, and splits no emoji', () => {
  const text = '😀'.repeat(100);
  for (const length of [9, 10, 11, 12]) {
    const { start, end } = windowOn(text, { start: 100, end: 104 }, length);
    expect([start <= 100, end >= 104, text.slice(start, end).isWellFormed()]).toEqual([true, true, true]);
  }
});
