// What a `minScore` gains in precision, and costs in recall.
import { finished } from '../../model/predict.js';
import { type Rates, type Scorer, sumOf } from '../../scoring/index.js';
import type { Rules } from '../../tasks/index.js';
import type { Predicted } from '../../text/document.js';

export interface Tradeoff {
  /** The gold that it was measured on. */
  on: 'test' | 'dev' | 'crossValidation';
  /** `predicted` counts the spans, classes or labels that are left. */
  points: ({ minScore: number; predicted: number } & Rates)[];
}

const MIN_SCORES = [0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95];

/** The rows' scores are calibrated already. */
export function tradeoffOn(
  on: Tradeoff['on'],
  rows: Predicted[],
  newScorer: () => Scorer,
  rules?: Rules,
): Tradeoff {
  const points = MIN_SCORES.map((minScore) => {
    const scorer = newScorer();
    for (const row of rows) scorer.add(row.document, finished(row, rules, minScore).prediction);
    const { precision, recall, f1, byLabel } = scorer.result();
    return { minScore, precision, recall, f1, predicted: sumOf(Object.values(byLabel)).predicted };
  });
  return { on, points };
}
