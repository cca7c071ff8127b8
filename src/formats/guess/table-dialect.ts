// How a table's file divides and quotes its cells, told from its first rows.
import { share } from '../lists.js';
import type { Reading } from '../options.js';
import { firstLines, type Head, LINE_BREAK } from '../stream.js';
import { type Cells, SEPARATOR_LINE, SEPARATORS, splitRows, splitTabs } from '../table/csv.js';
import { usualWidth } from './columns.js';
import { findHeader } from './table-header.js';

export type Dialect = ReturnType<typeof dialectOf>;

/** `rows` are the first that are not empty, and `evenness` is the share of them that have the usual width. */
function dialectOf(rows: Cells[], separator: string, quoted: boolean, reading: Reading) {
  const all = rows.map(({ cells }) => cells);
  const header = findHeader(all, reading, usualWidth(all));
  const width = header ? all[header.row].length : usualWidth(all);
  const evenness = share(all.slice(header?.row), ({ length }) => length === width) || 0;
  return { separator, quoted, rows, header, width, evenness };
}

const splitLines = (head: Head, split: (line: string) => string[]): Cells[] =>
  firstLines(head).map(({ text, line }) => ({ cells: split(text), line }));

/** Whether each line of a row is a row itself, so that the quotation marks around them are two stray ones. */
export function swallowsRows(cells: string[], separator: string): boolean {
  if (!cells.some((cell) => LINE_BREAK.test(cell))) return false;
  const lines = cells.join(separator).split(LINE_BREAK);
  const rows = lines.filter((line) => line.trim()).map((line) => line.split(separator));
  if (rows.length < 2 || rows[0].length < cells.length || rows.some((row) => row.length < 2)) return false;
  // Prose has commas, but seldom tabs.
  return rows.every(([first], index) =>
    separator === '\t' ? first.trim() : /^\d+$/.test(first) && Number(first) === Number(rows[0][0]) + index,
  );
}

function quotedDialect(head: Head, separator: string, reading: Reading): Dialect {
  // Where the quotes are broken the rest may still tell the separator, and reading then finds the line.
  const rough = () => splitLines(head, (line) => line.replaceAll('"', '').split(separator));
  return dialectOf(splitRows(head, separator) ?? rough(), separator, true, reading);
}

/** Spreadsheets and pandas quote a TSV, and corpora do not: there, a quotation mark is text. */
function tabDialect(head: Head, reading: Reading): Dialect {
  const unquoted = dialectOf(splitLines(head, splitTabs), '\t', false, reading);
  const rows = /(^|\t)"/m.test(head.text) && splitRows(head, '\t', true);
  if (!rows) return unquoted;
  const dialect = dialectOf(rows, '\t', true, reading);
  const { header, evenness } = dialect;
  // A writer quotes either the cells that need it, which for Excel includes those with a comma, or all.
  const needed =
    rows.some(({ cells }) => /["\t\r\n]/.test(cells.join())) ||
    (header && /(^|\t)"[^"\t,]*,/m.test(head.text));
  const always = unquoted.rows.length > 1 && firstLines(head).every(({ text }) => /(^|\t)"/.test(text));
  const stray = !(header && head.text.startsWith('"')) && rows.some(({ cells }) => swallowsRows(cells, '\t'));
  return !stray && (always || needed) && (header ?? evenness >= 0.8) ? dialect : unquoted;
}

const meritOf = ({ header, width, evenness }: Dialect) =>
  10 * (header?.weight ?? 0) + (width > 1 && evenness >= 0.5 ? 2 : 0) + evenness;

export function findDialect(head: Head, format: 'csv' | 'tsv', reading: Reading): Dialect {
  const declared = SEPARATOR_LINE.exec(head.text)?.[1];
  const given = reading.separator ?? declared;
  const isTsv = (separator: string) => format === 'tsv' && separator === '\t' && !declared;
  const dialects = (given === undefined ? SEPARATORS : [given])
    .map((separator) =>
      isTsv(separator) ? tabDialect(head, reading) : quotedDialect(head, separator, reading),
    )
    // Only a header shows that a TSV has another separator.
    .filter(({ header, width }, index) => format === 'csv' || index === 0 || (header && width > 1));
  return dialects.reduce((best, dialect) => (meritOf(dialect) > meritOf(best) ? dialect : best));
}
