// Our own CSV: predictions, and suggestions that a person labels in a spreadsheet.
import { stringify } from 'csv-stringify/sync';
import type { Document, Prediction, Suggestion } from '../../text/document.js';
import { namesIn } from '../../text/labels.js';
import { formatMarkup, formatTarget } from '../gold/markup.js';
import { storable } from '../sinks.js';
import { guardCell } from './cells.js';

/** Excel takes a file with no byte-order mark for the system's own encoding. */
const headerOf = (names: string[]) => `\uFEFF${names.join(',')}\n`;

const lineOf = (cells: (string | number)[]) =>
  stringify([cells.map((cell) => (typeof cell === 'string' ? guardCell(storable(cell, 'CSV')) : cell))], {
    quoted_match: /./s,
  });

export function formatCsv(
  { document, prediction }: { document: Document; prediction: Prediction },
  first: boolean,
): string {
  const { id, text, target } = document;
  if ('spans' in prediction)
    return (
      (first ? headerOf(['id', 'text', 'spans']) : '') +
      lineOf([id, text, formatMarkup(text, prediction.spans)])
    );
  if ('labels' in prediction)
    return (
      (first ? headerOf(['id', 'text', 'labels']) : '') + lineOf([id, text, prediction.labels.join(',')])
    );
  const header = first ? headerOf(['id', 'text', 'label', 'score', 'target_in_text']) : '';
  return (
    header + lineOf([id, text, prediction.label, prediction.score, target ? formatTarget(text, target) : ''])
  );
}

/** The last two columns are left for the person. */
export function* formatSheet(rows: readonly Suggestion[]): Generator<string> {
  const targets = rows.some(({ target }) => target);
  const gold = rows.some(({ suggested }) => 'spans' in suggested) ? 'spans' : 'label';
  yield headerOf(['id', 'text', ...(targets ? ['target_in_text'] : []), 'suggested', gold, 'checked']);
  for (const { id, text, target, suggested } of rows) {
    const guess = 'spans' in suggested ? formatMarkup(text, suggested.spans) : namesIn(suggested).join(',');
    yield lineOf([id, text, ...(targets ? [target ? formatTarget(text, target) : ''] : []), guess, '', '']);
  }
}
