// A calibration is fitted to the quick fits' scores, and the run's own model is usually surer than they are.
import { sum } from '../../numbers.js';
import { logitOf, rounded } from '../../scoring/calibration.js';
import type { Calibration } from '../../scoring/index.js';
import type { Prediction } from '../../text/document.js';

/** Fewer scores than this say little of their distribution. */
const FEWEST_SCORES = 30;

/** The logit of each span or label, or by how much the likeliest class leads. */
function marginsOf(prediction: Prediction): number[] {
  if ('spans' in prediction) return prediction.spans.map(({ score }) => logitOf(score));
  const scores = Object.values(prediction.scores);
  if ('labels' in prediction) return scores.map(logitOf);
  const [first, second] = scores.sort((a, b) => b - a);
  return [logitOf(first / (first + second))];
}

/** Only a span's calibration has a bias. The others' margins are measured from 0. */
function spreadOf(predictions: Prediction[]) {
  const margins = predictions.flatMap(marginsOf);
  const centre = predictions.some((own) => 'spans' in own) ? sum(margins) / margins.length : 0;
  const width = Math.sqrt(sum(margins.map((margin) => (margin - centre) ** 2)) / margins.length);
  return margins.length >= FEWEST_SCORES && width > 0.01 ? { centre, width } : undefined;
}

/**
 * From both models' predictions on the same unlabelled text, it first gives the final model's logits the mean and
 * the spread of the quick fits'. Without enough of those, it keeps only what makes the model less sure.
 */
export function carriedOver(
  { slope, bias }: Calibration,
  quick: Prediction[],
  final: Prediction[],
): Calibration | undefined {
  const [from, to] = [quick, final].map(spreadOf);
  if (!from || !to)
    return slope < 1 || bias < 0 ? { slope: Math.min(1, slope), bias: Math.min(0, bias) } : undefined;
  const scale = from.width / to.width;
  return rounded({ slope: slope * scale, bias: bias + slope * (from.centre - scale * to.centre) });
}
