// Gold that a model which never saw it is sure is wrong.
import { type Claim, claimsIn, type Metrics } from '../../scoring/index.js';
import type { Document, Predicted, Range } from '../../text/document.js';
import { OUTSIDE } from '../../text/labels.js';

/** A class or a label, or a span with its string indices in the document. */
export type Answer = { label: string } & Partial<Range>;

export interface Slip {
  id: Document['id'];
  file?: string;
  line?: number;
  /** Null where the gold has nothing there. */
  gold: Answer | null;
  /** Null where the model is sure that a label does not hold. */
  predicted: Answer | null;
  /** How sure it is. */
  score: number;
}

/** With the text, which only the page shows. */
export interface QuotedSlip {
  slip: Slip;
  document: Document;
}

const SURE = 0.9;
const MOST_SLIPS = 20;
/** A model that finds less of a label than this has not learned it, and is no judge of it. */
const LEAST_RECALL = 0.5;

type Dispute = Pick<Slip, 'gold' | 'predicted' | 'score'>;

function disputeOf({ document, prediction }: Predicted, { label, score, holds, span }: Claim): Dispute[] {
  if (holds) return 'labels' in prediction ? [{ gold: { label }, predicted: null, score: 1 - score }] : [];
  if (!span) {
    const gold = 'label' in prediction && document.label !== undefined ? { label: document.label } : null;
    return [{ gold, predicted: { label }, score }];
  }
  const { start, end } = span;
  const marked = document.spans?.find((own) => own.label !== OUTSIDE && own.start < end && start < own.end);
  const gold = marked ? { label: marked.label, start: marked.start, end: marked.end } : null;
  return [{ gold, predicted: { label, start, end }, score }];
}

/** The surest first. `byLabel` are the rows' own scores. */
export function findSlips(rows: Predicted[], { byLabel }: Metrics, sure = SURE): QuotedSlip[] {
  const scores = new Map(Object.entries(byLabel));
  const isSlip = ({ gold, predicted, score }: Dispute) =>
    score >= sure &&
    (!gold || (scores.get(gold.label)?.recall ?? 0) >= LEAST_RECALL) &&
    (!predicted || scores.has(predicted.label));
  return rows
    .flatMap((row) => {
      const { document } = row;
      const { file, line } = document.origin;
      const place = {
        id: document.id,
        ...(file !== undefined && { file }),
        ...(line !== undefined && { line }),
      };
      const disputes = claimsIn(row).flatMap((claim) => disputeOf(row, claim));
      return disputes.filter(isSlip).map((dispute) => ({ document, slip: { ...place, ...dispute } }));
    })
    .sort((a, b) => b.slip.score - a.slip.score)
    .slice(0, MOST_SLIPS);
}
