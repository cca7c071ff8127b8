// The shared task's negation asks about a target, and has a few rows of 0 that nobody could label.
import type { Warn } from '../../errors.js';
import { hasMarkers } from '../../formats/index.js';
import type { Document } from '../../text/document.js';

export const NEGATION = { negated: '1', affirmed: '-1', skipped: '0' };

/** The task's gold.tsv has the label in place of a text. */
export const isNegationInstance = ({ text, target, label }: Document) =>
  target !== undefined || hasMarkers(text) || text === label;

export function withoutZeros(
  gold: Document[],
  known: readonly string[],
  adding: boolean,
  warn: Warn,
): Document[] {
  const zeros = gold.filter(({ label }) => label === NEGATION.skipped);
  const rest = gold.filter(({ label }) => label !== NEGATION.skipped);
  const others = new Set(known.length > 0 ? known : rest.map(({ label }) => label));
  const isNegation =
    others.size === 2 &&
    others.has(NEGATION.negated) &&
    others.has(NEGATION.affirmed) &&
    zeros.every(({ text, target }) => hasMarkers(text) || (target && known.length > 0));
  if (!isNegation || zeros.length === 0 || (adding && zeros.length >= gold.length / 5)) return gold;
  warn(
    `${zeros.length} document(s) with the gold label 0 were skipped, as in the negation task. To learn them, rename them with --label-map.`,
  );
  return rest;
}
