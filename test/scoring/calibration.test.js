import fc from 'fast-check';
import { Random } from '../../dist/random.js';
import { calibrated, fitCalibration, LEAST_SLOPE, PRIOR } from '../../dist/scoring/calibration.js';

const sigmoid = (logit) => 1 / (1 + Math.exp(-logit));

/** Claims whose true chance is that of `slope` · logit + `bias`. */
function drawn(count, slope, bias) {
  const random = new Random(count);
  return Array.from({ length: count }, () => {
    const logit = 10 * random.fraction() - 3;
    return { logits: [logit, 0], right: random.fraction() < sigmoid(slope * logit + bias) ? 0 : 1 };
  });
}

function costOf(outcomes, slope, bias) {
  let cost = (PRIOR.slope * (slope - 1) ** 2 + PRIOR.bias * bias ** 2) / 2;
  for (const { logits, right } of outcomes) {
    const weights = logits.map((logit, answer) => Math.exp(slope * logit + (answer === 0 ? bias : 0)));
    cost -= Math.log(weights[right] / weights.reduce((a, b) => a + b));
  }
  return cost;
}

function leastOnGrid(outcomes, biased) {
  let least = Infinity;
  for (let slope = LEAST_SLOPE; slope < 3; slope += 0.05)
    for (let bias = biased ? -4 : 0; bias <= (biased ? 4 : 0); bias += 0.1)
      least = Math.min(least, costOf(outcomes, slope, bias));
  return least;
}

const outcomeOf = (answers) =>
  fc.record({
    logits: fc.array(fc.integer({ min: -14, max: 14 }), { minLength: answers, maxLength: answers }),
    right: fc.nat(answers - 1),
  });

test.each([
  ['Platt scaling', 2, true],
  ['a temperature', 4, false],
])('no point of a grid fits better than %s', (_, answers, biased) => {
  const property = fc.property(fc.array(outcomeOf(answers), { minLength: 1, maxLength: 12 }), (outcomes) => {
    const { slope, bias } = fitCalibration(outcomes, biased);
    expect([slope >= LEAST_SLOPE, biased || bias === 0]).toEqual([true, true]);
    expect(costOf(outcomes, slope, bias)).toBeLessThan(leastOnGrid(outcomes, biased) + 1e-4);
  });
  fc.assert(property, { numRuns: 15 });
});

test('much gold finds the true curve, little stays near the identity, and none gives nothing', () => {
  const { slope, bias } = fitCalibration(drawn(8000, 0.4, -1), true);
  expect([slope, bias]).toEqual([expect.closeTo(0.4, 1), expect.closeTo(-1, 0.7)]);
  const little = fitCalibration([{ logits: [1, 0], right: 1 }], true);
  expect(Math.hypot(little.slope - 1, little.bias)).toBeLessThan(0.7);
  expect(fitCalibration([], true)).toBeUndefined();
});

test("a classifier's calibration is a temperature on its logits", () => {
  const softmax = (logits) =>
    logits.map((own) => 1 / logits.reduce((sum, each) => sum + Math.exp(each - own), 0));
  const [[a, b, c], wanted] = [softmax([4, 1, -2]), softmax([2, 0.5, -1])];
  const after = calibrated({ label: 'a', score: a, scores: { a, b, c } }, { slope: 0.5, bias: 0 });
  expect([after.label, after.score]).toEqual(['a', after.scores.a]);
  expect(Object.values(after.scores)).toEqual(wanted.map((each) => expect.closeTo(each, 12)));
});
