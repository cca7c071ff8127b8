// Our own CSV: predictions, and suggestions that a person labels in a spreadsheet.
import { stringify } from 'csv-stringify/sync';
import type { Answered, Document, Suggestion } from '../../text/document.js';
import { formatMarkup, formatTarget } from '../gold/markup.js';
import { storable } from '../sinks.js';
import { guardCell, NO_LABEL } from './cells.js';

type Row = Record<string, string | number>;

/** The first has the header. Excel takes a file with no byte-order mark for the system's own encoding. */
function formatRow(row: Row, first: boolean, delimiter = ','): string {
  const cells = Object.values(row).map((cell) =>
    typeof cell === 'string' ? guardCell(storable(cell, 'CSV')) : cell,
  );
  // Quotes in a TSV's header show that those below are no text.
  const names = first
    ? stringify([Object.keys(row)], { delimiter, bom: true, quoted: delimiter === '\t' })
    : '';
  return names + stringify([cells], { delimiter, quoted_match: /./s });
}

const targetOf = ({ text, target }: Pick<Document, 'text' | 'target'>) => ({
  target_in_text: target ? formatTarget(text, target) : '',
});

export function formatCsv({ document, prediction }: Answered, first: boolean, delimiter = ','): string {
  const { id, text } = document;
  const answer: Row =
    'spans' in prediction
      ? { spans: formatMarkup(text, prediction.spans) }
      : 'labels' in prediction
        ? { labels: JSON.stringify(prediction.labels), ...targetOf(document) }
        : { label: prediction.label ?? '', score: prediction.score, ...targetOf(document) };
  return formatRow({ id, text, ...answer }, first, delimiter);
}

/** As a person would type them, unless that could be misread. */
function formatLabels(labels: string[]): string {
  const arePlain = labels.every((label) => /^[\p{L}\d]([^,;|]*[^,;|\s])?$/u.test(label));
  return arePlain ? labels.join('; ') || NO_LABEL : JSON.stringify(labels);
}

/** The last two columns are left for the person. */
export function* formatSheet(rows: readonly Suggestion[]): Generator<string> {
  const targets = rows.some(({ target }) => target);
  for (const [index, row] of rows.entries()) {
    const { id, text, suggested } = row;
    const guess: Row =
      'spans' in suggested
        ? { suggested: formatMarkup(text, suggested.spans), spans: '' }
        : 'labels' in suggested
          ? { suggested: formatLabels(suggested.labels), labels: '' }
          : { suggested: suggested.label, label: '' };
    yield formatRow({ id, text, ...(targets && targetOf(row)), ...guess, checked: '' }, index === 0);
  }
}
