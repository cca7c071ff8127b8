// What each column of a table holds: by its header, or else by its cells.
import { invalid, unclear } from '../faults.js';
import { hasMarkers } from '../gold/classes.js';
import { share } from '../lists.js';
import { ROLES } from '../names.js';
import type { Reading } from '../options.js';
import type { Cells } from '../table/csv.js';
import { columnsOf, isInteger, isProse } from './columns.js';
import type { Dialect } from './table-dialect.js';
import { dataAbove, keysOf } from './table-header.js';

/** One class by its number, or several. */
const isNumbered = (cell: string) => /^[-+]?\d+(, ?\d+)*$/.test(cell);

/** Whether these lines are labelled rows with commas or the like where the tabs should be. */
export function isOtherwiseSeparated(head: string[]): boolean {
  const separated = head.filter((line) => /^"?-?\d"?[,;|]\D|\D[,;|]"?-?\d"?\s*$/.test(line));
  return separated.length > 1 && separated.length >= head.length - 1;
}

const SIGNS_OF_TEXT: ((cells: string[]) => number)[] = [
  (cells) => Number(cells.some(hasMarkers)),
  (cells) => Number(share(cells, isNumbered) < 0.5),
  (cells) => new Set(cells).size,
  (cells) => cells.join(' ').split(' ').length,
];

/** Of two columns, the one that holds labels: undefined where they look alike. */
export function findLabelColumn(rows: string[][]): number | undefined {
  const [left, right] = columnsOf(rows, 2);
  const lead = SIGNS_OF_TEXT.map((sign) => sign(left) - sign(right)).find(Boolean);
  return lead && !(isProse(left, 4) && isProse(right, 4)) ? Number(lead > 0) : undefined;
}

/** For three columns, as in GoEmotions: a text, its numbered classes and its id. */
function roleOf(cells: string[]): string {
  const areDistinct = new Set(cells).size === cells.length;
  if (cells.every((cell) => !cell || isNumbered(cell)) && !(areDistinct && cells.every(isInteger)))
    return 'label';
  if (isProse(cells, 3)) return 'text';
  return areDistinct && cells.every((cell) => /^\S+$/.test(cell)) ? 'id' : '';
}

/** The key of each column, and the rows that are no data. */
type Layout = { keys: string[]; skipped?: Cells[] };

const REMEDY =
  'Give the names or numbers of its columns with --text-column and --label-column (textColumn, labelColumn), start it with a ' +
  'header such as "text" and "label", or choose another --input-format.';

/** A CSV is expected to have a header, so its first row is data only where that is plain. */
function guessLayout(head: Cells[], format: 'csv' | 'tsv', file: string): Layout {
  const doubt = (cause = 'No header names a column "text".') => unclear(`${cause} ${REMEDY}`, { file });
  const rows = head.map(({ cells }) => cells);
  const pairs = rows.filter((row) => row.length > 1);
  // A few tabs in a file of texts are part of those texts.
  if (pairs.length <= rows.length / 5) {
    const lines = rows.map(([line]) => line);
    if (format === 'csv' && !lines.every(hasMarkers)) throw doubt();
    if (!isOtherwiseSeparated(lines)) return { keys: ['text'] };
    throw invalid('These columns are not divided by tabs. Read the file with --input-format csv.', { file });
  }
  const keys = columnsOf(pairs).map(roleOf);
  if (keys.toSorted().join() === 'id,label,text') return { keys };
  if (keys.length > 2)
    throw doubt(`This table has ${keys.length} columns, so its text and label are unclear.`);
  const label = findLabelColumn(pairs);
  if (label === undefined) throw doubt('It is unclear which column holds the labels.');
  // Labels that are all numbers show up a header, whatever it calls its columns.
  const [first, ...others] = rows.map((row) => (row.at(-label) ?? '').trim());
  const areNames = rows[0].length === 2 && rows[0].every((cell) => /^\p{L}[\p{L}\d_-]*$/u.test(cell.trim()));
  const isHeader = areNames && others.length > 1 && others.every(isNumbered);
  if (format === 'csv' && !isHeader && !isNumbered(first) && !others.includes(first)) throw doubt();
  return { keys: label === 0 ? ['label', 'text'] : ['text', 'label'], skipped: isHeader ? [head[0]] : [] };
}

export function findLayout(dialect: Dialect, format: 'csv' | 'tsv', reading: Reading, file: string): Layout {
  const { rows, header, width } = dialect;
  if (header) {
    const [{ cells, line }, data] = [rows[header.row], dataAbove(rows, header.row, file)];
    const found = `This line was read as the header, and ${data.length} row(s) above it as data.`;
    if (data.length > 0) reading.warn(`${file}:${line}: ${found}`);
    const skipped = rows.slice(0, header.row + 1).filter((row) => !data.includes(row));
    return { keys: keysOf(cells, reading, file), skipped };
  }
  const unnamed = Array<string>(width).fill('');
  const numbered = ROLES.map((role) => reading.named.find(role, unnamed));
  if (numbered[0] >= 0) return { keys: unnamed.map((_, column) => ROLES[numbered.indexOf(column)] ?? '') };
  const { keys, skipped } = guessLayout(rows, format, file);
  // The caller knows better which column holds the labels.
  const [guessed, named] = [keys.indexOf('label'), numbered[1]];
  if (guessed >= 0 && named >= 0 && named < keys.length)
    [keys[guessed], keys[named]] = [keys[named], 'label'];
  if (keys.length > 1) return { keys, skipped };
  // A lone column of predictions is the label, as in the task's system.tsv.
  if (reading.predicted) return { keys: ['label'] };
  if (reading.loneLabels || rows.length < 2 || !rows.every(({ cells }) => isInteger(cells[0].trim())))
    return { keys };
  throw invalid('This table holds numbers and no text. Give the file that has the text.', { file });
}
