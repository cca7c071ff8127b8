// The labels that gold gives a model.
import { TASKS } from '../../dist/tasks/index.js';
import { prepareGold } from '../../dist/workspace/gold.js';

/** `counts` say how many rows have each label. */
function prepare(counts, options = {}, text = 'Rain.') {
  const documents = Object.entries(counts).flatMap(([label, count]) =>
    Array(count).fill({ id: 0, text, label, origin: {} }),
  );
  const { known = [] } = options;
  const gold = prepareGold(documents, TASKS.classification, {
    known,
    addLabels: true,
    warn() {},
    ...options,
  });
  const names = new Set(gold.documents.map(({ label }) => label));
  return { ...gold, added: [...names].filter((name) => !known.includes(name)).sort() };
}

test("labels that differ in case or space are one, in the model's spelling or else the commonest", () => {
  const counts = { Kernel: 1, kernel: 2, 'KERNEL ': 1, task: 3 };
  expect(prepare(counts).added).toEqual(['kernel', 'task']);
  const { documents, added } = prepare(counts, { known: ['KERNEL', 'Task'], addLabels: false });
  expect([new Set(documents.map(({ label }) => label)), added]).toEqual([new Set(['KERNEL', 'Task']), []]);
  expect(prepare(counts, { labelMap: { Kernel: 'Kernel' } }).added).toEqual(['Kernel', 'kernel', 'task']);
});

test("a span's label is spelled in the same way", () => {
  const spans = ['per', 'Drug', 'drug', 'drug'].map((label) => ({ start: 0, end: 1, label }));
  const options = { known: ['PER'], addLabels: true, warn() {} };
  const { documents } = prepareGold([{ id: 0, text: 'a', spans, origin: {} }], TASKS.tagging, options);
  expect(documents[0].spans.map(({ label }) => label)).toEqual(['PER', 'drug', 'drug', 'drug']);
});

test.each([
  ['algoritm', 'algorithm'],
  ['Algorihtm', 'algorithm'],
  ['algorythm', 'algorithm'],
  ['locaation', 'location'],
  ['persons', 'person'],
  ['PRE', 'PER'],
  ['job-title', 'job_title'],
])('%s beside %s stops the run, until it is mapped', (typo, label) => {
  const counts = { [label]: 8, [typo]: 1 };
  const message = new RegExp(`"${typo}".*"${label}".*--label-map`);
  expect(() => prepare(counts)).toThrow(message);
  expect(() => prepare({ [typo]: 9 }, { known: [label] })).toThrow(message);
  expect(prepare(counts, { labelMap: { [typo]: label } }).added).toEqual([label]);
  expect(prepare(counts, { labelMap: { [typo]: typo } }).added).toHaveLength(2);
});

test.each([
  ['RATE', 'DATE'],
  ['class2', 'class1'],
  ['classB', 'classA'],
  ['type_b', 'type_a'],
  ['Stage II', 'Stage III'],
  ['atypical', 'typical'],
  ['employee', 'employer'],
  ['DOSE', 'DOSAGE'],
  ['-1', '1'],
])('%s is a neighbour of %s', (rare, common) => {
  expect(prepare({ [common]: 50, [rare]: 1 }, { known: [common] }).added).toEqual([rare]);
});

test('labels that are about as common are both meant', () => {
  expect(prepare({ country: 30, county: 10 }).added).toHaveLength(2);
});

test('a typo is found among thousands of labels', () => {
  const counts = Object.fromEntries(Array.from({ length: 20_000 }, (_, at) => [`product_${at}`, 4]));
  expect(prepare(counts).added).toHaveLength(20_000);
  expect(() => prepare({ ...counts, prodct_777: 1 })).toThrow(/"prodct_777".*"product_777"/);
});

test("0 beside -1 and 1 is a class, but for a few rows of the shared task's negation", () => {
  const counts = { 1: 10, '-1': 10, 0: 1 };
  const marked = 'No <e> rain </e>';
  expect(prepare(counts).added).toEqual(['-1', '0', '1']);
  expect(prepare({ ...counts, 0: 10 }, {}, marked).added).toEqual(['-1', '0', '1']);
  expect(prepare(counts, {}, marked).added).toEqual(['-1', '1']);
  const trained = { known: ['-1', '1'], addLabels: false };
  expect(prepare({ ...counts, 0: 10 }, trained, marked).documents).toHaveLength(20);
  expect(() => prepare(counts, trained)).toThrow(/lacks the gold label "0"/);
});
