import { AcclimateError } from '../errors.js';
import { usualWidth } from './conll-lines.js';

/** Which column holds what. */
export interface Layout {
  header: boolean;
  width: number;
  text?: number;
  label?: number;
  id?: number;
}

const COLUMN_NAMES = {
  text: /^(texts?|sentences?|reviews?|content|document|tweet|instance)$/i,
  label: /^(labels?|class|gold|category|sentiment|polarity|negated|negation|prediction|predicted)$/i,
  id: /^(id|idx|index|guid)$/i,
};

export const hasTarget = (text: string) => text.includes('<e>') && text.includes('</e>');
export const isInteger = (cell: string) => /^[-+]?\d+$/.test(cell);

export const splitCells = (line: string) => line.trimEnd().split('\t');

/** The layout that a header gives, if this row is one. */
export function namedLayout(cells: string[]): Layout | undefined {
  const [text, label, id] = [COLUMN_NAMES.text, COLUMN_NAMES.label, COLUMN_NAMES.id].map((name) => {
    const index = cells.findIndex((cell) => name.test(cell.trim()));
    return index < 0 ? undefined : index;
  });
  const named = [text, label, id].filter((column) => column !== undefined).length;
  // One such word is not enough, since it may be a row's own label or text.
  if (named < Math.min(2, cells.length)) return undefined;
  return { header: true, width: cells.length, text, label, id };
}

/** Whether these lines are labelled rows with commas or the like where the tabs should be. */
export function isOtherwiseSeparated(head: string[]): boolean {
  const cells = head.at(0)?.replaceAll('"', '').split(/[,;|]/) ?? [];
  if (cells.length > 1 && namedLayout(cells)) return true;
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
    (cells) => Number(cells.some(hasTarget)),
    (cells) => Number(cells.filter(isInteger).length < cells.length / 2),
    (cells) => new Set(cells).size,
    (cells) => cells.join(' ').split(' ').length,
  ];
  for (const sign of signsOfText) {
    const [left, right] = columns.map(sign);
    if (left !== right) return left < right ? 0 : 1;
  }
  return undefined;
}

export function findLayout(head: string[], file: string): Layout {
  const rows = head.map(splitCells);
  const named = rows.length > 0 ? namedLayout(rows[0]) : undefined;
  if (named) return named;
  if (rows.slice(1, 10).some((row) => row.length > 1 && namedLayout(row))) {
    throw new AcclimateError('INPUT_INVALID', 'There are lines above the header. Remove them.', { file });
  }
  const unclear = (cause: string) => {
    const remedy =
      'Start it with a header that names the columns "text" and "label", or choose another --input-format.';
    return new AcclimateError('FORMAT_UNCLEAR', `${cause} ${remedy}`, { file });
  };
  const pairs = rows.filter((row) => row.length > 1);
  // A few tabs in a file of texts are part of those texts.
  if (pairs.length <= rows.length / 5) {
    if (isOtherwiseSeparated(head)) {
      const message = 'These columns are not divided by tabs. Save the file as tab-separated text.';
      throw new AcclimateError('INPUT_INVALID', message, { file });
    }
    return { header: false, width: 1, text: 0 };
  }
  const width = usualWidth(pairs);
  if (width > 2) throw unclear(`This table has ${width} columns, so its text and label are unclear.`);
  const label = findLabelColumn(pairs);
  if (label === undefined) throw unclear('It is unclear which column holds the labels.');
  // Labels that are all numbers show up a header, whatever it calls its columns.
  const [first, ...others] = rows.map((row) => (row.at(label === 0 ? 0 : -1) ?? '').trim());
  const header =
    rows[0].length === 2 &&
    rows[0].every((cell) => /^\p{L}[\p{L}\d_-]*$/u.test(cell.trim())) &&
    !isInteger(first) &&
    others.length > 1 &&
    others.every(isInteger);
  return { header, width, label, text: 1 - label };
}
