import { exportOnnx } from '../../dist/index.js';
import { newFolder } from '../api/support.js';
import { placesOf } from '../support/toy.js';
import { largestGap } from '../support/numbers.js';

/** The folder of a new export. */
export async function exported(model, options) {
  const output = newFolder();
  await exportOnnx({ model, output, threads: 1, ...options });
  return output;
}

export const scoresOf = (predictions) =>
  predictions.flatMap(({ spans, scores }) => spans?.map(({ score }) => score) ?? Object.values(scores));

/** The same spans or labels, and scores within `tolerance`. */
export function expectSame(found, expected, tolerance = 1e-4) {
  const answerOf = (prediction) => [prediction.id, prediction.label ?? placesOf(prediction)];
  expect(found.map(answerOf)).toEqual(expected.map(answerOf));
  expect(scoresOf(expected).length).toBeGreaterThan(0);
  expect(largestGap(scoresOf(found), scoresOf(expected))).toBeLessThanOrEqual(tolerance);
}
