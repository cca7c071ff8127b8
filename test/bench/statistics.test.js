import { compareWithBaseline } from '../../dist/bench/baseline.js';
import { estimate } from '../../dist/bench/timing.js';
import { compareWithTwin } from '../../dist/bench/twins.js';
import { layerOperations, randomSentences } from '../../dist/bench/workload.js';

// The ranks are those of the sign test's tables.
test.each([
  [3, 1, 3],
  [8, 1, 8],
  [9, 2, 8],
  [12, 3, 10],
  [20, 6, 15],
  [25, 8, 18],
])('the median of %i samples has an interval from rank %i to rank %i', (samples, low, high) => {
  const values = Array.from({ length: samples }, (_, index) => samples - index);
  expect(estimate(values)).toEqual({ median: (samples + 1) / 2, low, high, samples });
});

test('only a fall beyond both intervals and the drift, or a lost case, is a regression', () => {
  const around = (name, median, spread) => ({
    name,
    tokensPerSecond: { median, low: median - spread, high: median + spread },
  });
  const baseline = {
    cases: ['faster', 'drifted', 'noisy', 'slower', 'lost'].map((name) => around(name, 100, 1)),
  };
  const now = [
    around('faster', 150, 1),
    around('drifted', 95, 1),
    around('noisy', 80, 20),
    around('slower', 90, 1),
  ];
  expect(compareWithBaseline([...now, around('new', 1, 0)], baseline)).toEqual([
    { name: 'faster', ratio: 1.5, regressed: false },
    { name: 'drifted', ratio: 0.95, regressed: false },
    { name: 'noisy', ratio: 0.8, regressed: false },
    { name: 'slower', ratio: 0.9, regressed: true },
    { name: 'lost', ratio: null, regressed: true },
  ]);
});

test('a result that is wrong, short or not a number fails its check', () => {
  const check = (found, twin = [3, 4]) =>
    compareWithTwin('x', Float32Array.from(found), Float32Array.from(twin), 0.2);
  expect(check([3, 4.5]).error).toBeCloseTo(0.1);
  for (const found of [[3, 6], [3], [3, NaN]]) expect(() => check(found)).toThrow(/nothing was timed/);
  expect(() => check([0, 0], [0, 0])).toThrow(/nothing was timed/);
});

test("a step has its stated tokens, and two operations for each of a layer's weights", () => {
  const sentences = randomSentences({ vocabulary: 1000 }, 1100);
  expect(sentences.tokenCounts.reduce((total, length) => total + length)).toBe(1100);
  // A layer of RoBERTa-base has 7,077,888 weights in its matrices. Attention adds under 1% to short sentences.
  const ratio = layerOperations('base', sentences) / (2 * 7_077_888 * 1100);
  expect(ratio).toBeGreaterThan(1);
  expect(ratio).toBeLessThan(1.01);
});
