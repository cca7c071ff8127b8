// Scores that can be read as probabilities: Platt's scaling (1999) for a span or a label, and a temperature for classes
// (Guo et al. 2017). Both keep the order of the scores, and neither changes what is predicted.
import { sum } from '../numbers.js';
import type { Prediction } from '../text/document.js';

/** A score's logit becomes slope · logit + bias. Classes have no bias, and their temperature is 1 / slope. */
export interface Calibration {
  slope: number;
  bias: number;
}

/** A question that gold has answered: each answer's logit, and which was right. The bias goes to the first. */
export interface Outcome {
  logits: number[];
  right: number;
}

/** Nearer to 0 or 1 than this, a score is mostly rounding. */
const NEAREST = 1e-6;
/** The precisions of a normal prior around the identity, which little gold cannot move far. */
export const PRIOR = { slope: 4, bias: 1 };
export const LEAST_SLOPE = 0.05;
/** A sample of so many settles two parameters. */
const MOST_LOGITS = 100_000;
const MOST_STEPS = 50;

export function logitOf(score: number): number {
  const kept = Math.min(1 - NEAREST, Math.max(NEAREST, score));
  return Math.log(kept / (1 - kept));
}

export const calibratedScore = (score: number, { slope, bias }: Calibration) =>
  1 / (1 + Math.exp(-(slope * logitOf(score) + bias)));

const mapScores = (scores: Record<string, number>, change: (score: number) => number) =>
  Object.fromEntries(Object.entries(scores).map(([name, score]) => [name, change(score)]));

export const calibratedScores = (scores: Record<string, number>, calibration: Calibration) =>
  mapScores(scores, (score) => calibratedScore(score, calibration));

export function calibrated(prediction: Prediction, calibration: Calibration | undefined): Prediction {
  if (!calibration) return prediction;
  if ('spans' in prediction) {
    const spans = prediction.spans.map((span) => ({
      ...span,
      score: calibratedScore(span.score, calibration),
    }));
    return { ...prediction, spans };
  }
  if ('labels' in prediction)
    return { ...prediction, scores: calibratedScores(prediction.scores, calibration) };
  const weights = mapScores(prediction.scores, (score) => (score / prediction.score) ** calibration.slope);
  const total = sum(Object.values(weights));
  return { ...prediction, score: 1 / total, scores: mapScores(weights, (weight) => weight / total) };
}

/** The negative log posterior, with its first and second derivatives by the slope (s) and the bias (b). */
function costAt(outcomes: Outcome[], { slope, bias }: Calibration) {
  const cost = {
    value: (PRIOR.slope * (slope - 1) ** 2 + PRIOR.bias * bias ** 2) / 2,
    ...{ s: PRIOR.slope * (slope - 1), b: PRIOR.bias * bias, ss: PRIOR.slope, sb: 0, bb: PRIOR.bias },
  };
  for (const { logits, right } of outcomes) {
    const scaled = logits.map((logit, answer) => slope * logit + (answer === 0 ? bias : 0));
    const highest = scaled.reduce((a, b) => Math.max(a, b));
    const logTotal = highest + Math.log(sum(scaled.map((each) => Math.exp(each - highest))));
    const shares = scaled.map((each) => Math.exp(each - logTotal));
    const mean = sum(shares.map((share, answer) => share * logits[answer]));
    cost.value += logTotal - scaled[right];
    cost.s += mean - logits[right];
    cost.b += shares[0] - Number(right === 0);
    cost.ss += sum(shares.map((share, answer) => share * (logits[answer] - mean) ** 2));
    cost.sb += shares[0] * (logits[0] - mean);
    cost.bb += shares[0] * (1 - shares[0]);
  }
  return cost;
}

/** To four decimals, so that rounding in the engine seldom changes a saved model's bytes. */
export const rounded = ({ slope, bias }: Calibration): Calibration => ({
  slope: Math.max(1, Math.round(1e4 * slope)) / 1e4,
  bias: Math.round(1e4 * bias) / 1e4 + 0,
});

/** The likeliest calibration, by Newton's method on a convex cost. Undefined where there is nothing to go by. */
export function fitCalibration(all: Outcome[], biased: boolean): Calibration | undefined {
  if (all.length === 0) return undefined;
  const share = Math.min(1, MOST_LOGITS / (all.length * all[0].logits.length));
  // Multiples of the golden ratio fall in step with no list of labels.
  const outcomes = all.filter((_, index) => ((index * (Math.sqrt(5) - 1)) / 2) % 1 < share);
  let at = { slope: 1, bias: 0 };
  let cost = costAt(outcomes, at);
  for (let [step, length] = [0, 1]; step < MOST_STEPS; step++) {
    const { s, b, ss, sb, bb } = cost;
    const free = biased ? (sb * b - bb * s) / (ss * bb - sb ** 2) : -s / ss;
    const slope = Math.max(free, LEAST_SLOPE - at.slope);
    const bias = biased ? -(b + sb * slope) / bb : 0;
    if (Math.hypot(slope, bias) < 1e-6) break;
    const next = { slope: at.slope + length * slope, bias: at.bias + length * bias };
    const there = costAt(outcomes, next);
    if (there.value <= cost.value) [at, cost, length] = [next, there, 1];
    else length /= 2;
  }
  return rounded(at);
}
