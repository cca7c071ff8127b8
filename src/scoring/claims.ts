// What a model's scores claim, beside what the gold says.
import type { Predicted, Span } from '../text/document.js';
import { isCovered } from '../text/labels.js';
import { type Calibration, fitCalibration, logitOf, type Outcome } from './calibration.js';

/** That a span, a class or a label holds, with this probability. */
export interface Claim {
  label: string;
  score: number;
  holds: boolean;
  span?: Span;
}

/** Of a row with complete gold. `respell` gives a gold label under the model's name. */
export function claimsIn(row: Predicted, respell = (label: string) => label): Claim[] {
  const isKnown = ({ label, holds }: Claim) =>
    holds || isCovered({ covers: row.document.covers }, label, respell);
  return allClaims(row, respell).filter((claim) => 'label' in row.prediction || isKnown(claim));
}

function allClaims({ document, prediction }: Predicted, respell: (label: string) => string): Claim[] {
  if ('spans' in prediction) {
    const gold = new Set(document.spans?.map(({ start, end, label }) => `${start} ${end} ${respell(label)}`));
    return prediction.spans.map((span) => {
      const { start, end, label, score } = span;
      return { label, score, span, holds: gold.has(`${start} ${end} ${label}`) };
    });
  }
  const gold = new Set([document.labels ?? document.label ?? []].flat().map((label) => respell(label)));
  return Object.entries(prediction.scores).map(([label, score]) => ({
    label,
    score,
    holds: gold.has(label),
  }));
}

/** A class's probability may underflow. */
const LEAST_LOG = -50;

interface Calibrating {
  respell?: (label: string) => string;
  /** Labels that the gold does not mark. */
  ignore?: readonly string[] | undefined;
  /** Whether a score of a half must stay one, since labels hold from there. */
  centred?: boolean | undefined;
}

/** From predictions on text that their model was not trained on. Partial gold cannot show a claim to be wrong. */
export function calibrationOn(
  rows: Predicted[],
  { respell, ignore = [], centred = false }: Calibrating,
): Calibration | undefined {
  const exclusive = rows.some(({ prediction }) => 'label' in prediction);
  const outcomes = rows.flatMap((row): Outcome[] => {
    if (row.document.complete === false && !exclusive) return [];
    const claims = claimsIn(row, respell);
    if (!exclusive)
      return claims
        .filter(({ label }) => !ignore.includes(label))
        .map(({ score, holds }) => ({ logits: [logitOf(score), 0], right: holds ? 0 : 1 }));
    const right = claims.findIndex(({ holds }) => holds);
    return right < 0
      ? []
      : [{ logits: claims.map(({ score }) => Math.max(LEAST_LOG, Math.log(score))), right }];
  });
  return fitCalibration(outcomes, !exclusive && !centred);
}
