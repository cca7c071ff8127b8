// From what probability a label holds. Training on rare labels leaves the best point well under a half.
import type { Document, MultiLabelPrediction, Predicted } from '../../text/document.js';
import { isCovered } from '../../text/labels.js';

export const EVEN = 0.5;
/** A label's own best point has the weight gold / (gold + this), and the best one for all has the rest. */
const DOUBTED_GOLD = 50;

interface Case {
  score: number;
  holds: boolean;
}

/** The threshold with the highest F1, halfway between two scores. */
function bestCut(cases: Case[]): { threshold: number; f1: number; gold: number } {
  const sorted = cases.toSorted((a, b) => b.score - a.score);
  const gold = cases.filter(({ holds }) => holds).length;
  let [best, correct] = [{ threshold: EVEN, f1: 0, gold }, 0];
  for (const [index, { score, holds }] of sorted.entries()) {
    correct += Number(holds);
    const [f1, next] = [(2 * correct) / (gold + index + 1), sorted.at(index + 1)?.score ?? 0];
    if (f1 > best.f1 && next < score) best = { threshold: (score + next) / 2, f1, gold };
  }
  return best;
}

/** `goldOf` gives a document's labels, under the model's names. */
export function chooseThresholds(rows: Predicted[], goldOf: (document: Document) => string[]) {
  const byLabel = new Map<string, Case[]>();
  for (const { document, prediction } of rows) {
    const gold = goldOf(document);
    for (const [label, score] of Object.entries((prediction as MultiLabelPrediction).scores)) {
      const [holds, cases] = [gold.includes(label), byLabel.get(label) ?? []];
      if (holds || isCovered(document, label)) cases.push({ score, holds });
      byLabel.set(label, cases);
    }
  }
  const all = bestCut([...byLabel.values()].flat());
  const thresholds = [...byLabel].map(([label, cases]) => {
    const { threshold, gold } = bestCut(cases);
    return [label, all.threshold + ((threshold - all.threshold) * gold) / (gold + DOUBTED_GOLD)] as const;
  });
  return { ...all, thresholds: Object.fromEntries(thresholds) };
}
