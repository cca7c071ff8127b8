// The columns of a table that has no header, told from what they hold.
import { AcclimateError } from '../../errors.js';
import { hasMarkers } from '../gold/classes.js';
import { usualWidth } from '../lines/columns.js';

export const isInteger = (cell: string) => /^[-+]?\d+$/.test(cell);

/** One class by its number, or several. */
const isNumbered = (cell: string) => /^[-+]?\d+(, ?\d+)*$/.test(cell);

/** Whether these lines are labelled rows with commas or the like where the tabs should be. */
export function isOtherwiseSeparated(head: string[]): boolean {
  const separated = head.filter((line) => /^"?-?\d"?[,;|]\D|\D[,;|]"?-?\d"?\s*$/.test(line));
  return separated.length > 1 && separated.length >= head.length - 1;
}

/** Of two columns, the one that holds labels: undefined where they look alike. */
export function findLabelColumn(rows: string[][]): number | undefined {
  const columns = [0, 1].map((index) => rows.map((row) => (row.at(index) ?? '').trim()));
  const isProse = (cells: string[]) =>
    cells.filter((cell) => cell.split(' ', 4).length === 4).length > cells.length / 2;
  if (columns.every(isProse)) return undefined;
  const signsOfText: ((cells: string[]) => number)[] = [
    (cells) => Number(cells.some(hasMarkers)),
    (cells) => Number(cells.filter(isNumbered).length < cells.length / 2),
    (cells) => new Set(cells).size,
    (cells) => cells.join(' ').split(' ').length,
  ];
  for (const sign of signsOfText) {
    const [left, right] = columns.map(sign);
    if (left !== right) return left < right ? 0 : 1;
  }
  return undefined;
}

/** A text, its numbered classes and its id, in any order, as in GoEmotions. */
function keysOfThree(rows: string[][]): string[] | undefined {
  const keys = [0, 1, 2].map((column) => {
    const cells = rows.map((row) => row.at(column)?.trim() ?? '');
    const areDistinct = new Set(cells).size === cells.length;
    if (cells.every((cell) => !cell || isNumbered(cell)) && !(areDistinct && cells.every(isInteger)))
      return 'label';
    if (cells.filter((cell) => cell.split(' ', 3).length === 3).length > cells.length / 2) return 'text';
    return areDistinct && cells.every((cell) => /^\S+$/.test(cell)) ? 'id' : '';
  });
  return keys.toSorted().join() === 'id,label,text' ? keys : undefined;
}

export interface Layout {
  /** What each column holds. */
  keys: string[];
  /** Whether the first row names the columns after all, with names that say nothing. */
  skipsFirst: boolean;
}

/** A CSV is expected to have a header, so its first row is data only where that is plain. */
export function guessLayout(rows: string[][], format: 'csv' | 'tsv', file: string): Layout {
  const unclear = (cause: string) => {
    const remedy =
      'Give the names or numbers of its columns with --text-column and --label-column (textColumn, labelColumn), start it with a ' +
      'header such as "text" and "label", or choose another --input-format.';
    return new AcclimateError('FORMAT_UNCLEAR', `${cause} ${remedy}`, { file });
  };
  const unnamed = 'No header names a column "text".';
  const pairs = rows.filter((row) => row.length > 1);
  // A few tabs in a file of texts are part of those texts.
  if (pairs.length <= rows.length / 5) {
    const lines = rows.map(([line]) => line);
    if (format === 'csv' && rows.length > 0 && !lines.every(hasMarkers)) throw unclear(unnamed);
    if (isOtherwiseSeparated(lines)) {
      const message = 'These columns are not divided by tabs. Read the file with --input-format csv.';
      throw new AcclimateError('INPUT_INVALID', message, { file });
    }
    return { keys: ['text'], skipsFirst: false };
  }
  const width = usualWidth(pairs);
  const keys = width === 3 ? keysOfThree(pairs) : undefined;
  if (keys) return { keys, skipsFirst: false };
  if (width > 2) throw unclear(`This table has ${width} columns, so its text and label are unclear.`);
  const label = findLabelColumn(pairs);
  if (label === undefined) throw unclear('It is unclear which column holds the labels.');
  // Labels that are all numbers show up a header, whatever it calls its columns.
  const [first, ...others] = rows.map((row) => (row.at(label === 0 ? 0 : -1) ?? '').trim());
  const skipsFirst =
    rows[0].length === 2 &&
    rows[0].every((cell) => /^\p{L}[\p{L}\d_-]*$/u.test(cell.trim())) &&
    !isNumbered(first) &&
    others.length > 1 &&
    others.every(isNumbered);
  if (format === 'csv' && !skipsFirst && !isNumbered(first) && !others.includes(first))
    throw unclear(unnamed);
  return { keys: label === 0 ? ['label', 'text'] : ['text', 'label'], skipsFirst };
}
