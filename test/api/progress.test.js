import { jest } from '@jest/globals';
import { laterStage, startStage } from '../../dist/progress.js';

afterEach(() => jest.restoreAllMocks());

/** The times left that a stage gives, for steps of [seconds, amount]. */
function timesLeft(begin, stage, total, steps) {
  let now = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => 1000 * now);
  const left = [];
  const advance = begin({ onProgress: ({ secondsLeft }) => left.push(secondsLeft) }, stage, total);
  for (const [seconds, amount] of steps) {
    now += seconds;
    advance(amount);
  }
  return left.slice(1);
}

test('a slow first chunk of a download is not taken for its pace', () => {
  const left = timesLeft(startStage, 'download', 10_001, [[3, 1], ...Array(100).fill([0.125, 100])]);
  expect(left.slice(0, 8)).toEqual(Array(8).fill(undefined));
  for (let step = 8; step <= 100; step++) expect(left[step]).toBeCloseTo(0.125 * (100 - step), 6);
});

test('once a cache has filled, the time left follows the new pace', () => {
  const left = timesLeft(laterStage, 'train', 1000, [
    ...Array(20).fill([0.5, 1]),
    ...Array(980).fill([0.1, 1]),
  ]);
  expect(left[699]).toBeCloseTo(30, 6);
  expect(left.at(-1)).toBe(0);
});
