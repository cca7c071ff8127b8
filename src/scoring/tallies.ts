// Each document's own counts, from which the F1 of any choice of documents follows.
import type { Document } from '../text/document.js';
import type { Labels } from '../text/labels.js';
import { type Counts, macroRates, type Metrics, ratesOf, sumOf } from './metrics.js';
import type { Scorer } from './scorer.js';

export type Tally = [label: string, counts: Counts][];

/** Says which F1 is meant: of all spans, of one class, or the mean of the classes. */
export type Meant = Pick<Metrics, 'positive' | 'accuracy'>;

export function tallyOf(scorer: Scorer, document: Document, prediction: Labels | undefined): Tally {
  scorer.add(document, prediction);
  return Object.entries(scorer.result().byLabel);
}

export function addTo(totals: Map<string, Counts>, tally: Tally, times = 1): void {
  for (const [label, { gold, predicted, correct }] of tally) {
    const total = totals.get(label) ?? sumOf([]);
    total.gold += times * gold;
    total.predicted += times * predicted;
    total.correct += times * correct;
    totals.set(label, total);
  }
}

export function f1Of(totals: Map<string, Counts>, { positive, accuracy }: Meant): number {
  if (positive !== undefined) return ratesOf(totals.get(positive) ?? sumOf([])).f1;
  const all = [...totals.values()].filter(({ gold, predicted }) => gold + predicted > 0);
  return (accuracy === undefined ? ratesOf(sumOf(all)) : macroRates(all)).f1;
}
