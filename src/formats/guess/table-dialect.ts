// How a table's file divides and quotes its cells, told from its first rows.
import { usualWidth } from '../lines/columns.js';
import { type Cells, SEPARATOR_LINE, SEPARATORS, splitRows, splitTabs } from '../lines/csv.js';
import { firstLines, LINE_BREAK } from '../lines/decode.js';
import type { Head } from '../stream.js';
import type { ColumnOptions } from '../types.js';
import { findHeader, type Header } from './table-header.js';

export interface Dialect {
  separator: string;
  quoted: boolean;
  /** The first rows that are not empty. */
  rows: Cells[];
  header: Header | undefined;
  width: number;
  /** The share of the rows that have that width. */
  evenness: number;
}

function dialectOf(given: Cells[], separator: string, quoted: boolean, options: ColumnOptions): Dialect {
  const rows = given.map(({ cells }) => cells);
  const header = findHeader(rows, options, usualWidth(rows));
  const width = header ? rows[header.row].length : usualWidth(rows);
  const body = rows.slice(header?.row ?? 0);
  const evenness = body.filter(({ length }) => length === width).length / (body.length || 1);
  return { separator, quoted, rows: given, header, width, evenness };
}

function splitLines(head: Head, split: (line: string) => string[]): Cells[] {
  const numbers = head.text.split(LINE_BREAK).flatMap((text, index) => (text.trim() ? [index + 1] : []));
  return firstLines(head).map((text, index) => ({ cells: split(text), line: numbers[index] }));
}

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

function quotedDialect(head: Head, separator: string, options: ColumnOptions, strict = false): Dialect {
  const rows = splitRows(head, separator, strict);
  // Where the quotes are broken the rest may still tell the separator, and reading then finds the line.
  const rough = () => splitLines(head, (line) => line.replaceAll('"', '').split(separator));
  return dialectOf(rows ?? rough(), separator, rows !== undefined || !strict, options);
}

/** Spreadsheets and pandas quote a TSV, and corpora do not: there, a quotation mark is text. */
function tabDialect(head: Head, options: ColumnOptions): Dialect {
  const lines = firstLines(head);
  if (/(^|\t)"/m.test(head.text)) {
    const dialect = quotedDialect(head, '\t', options, true);
    // A writer quotes either the cells that need it, which for Excel includes those with a comma, or all.
    const needed =
      dialect.rows.some(({ cells }) => cells.some((cell) => /["\t\r\n]/.test(cell))) ||
      (dialect.header !== undefined && /(^|\t)"[^"\t,]*,/m.test(head.text));
    const always = lines.length > 1 && lines.every((line) => /(^|\t)"/.test(line));
    const stray =
      !(dialect.header && head.text.startsWith('"')) &&
      dialect.rows.some(({ cells }) => swallowsRows(cells, '\t'));
    if (dialect.quoted && !stray && (needed || always) && (dialect.header ?? dialect.evenness >= 0.8))
      return dialect;
  }
  return dialectOf(splitLines(head, splitTabs), '\t', false, options);
}

const meritOf = ({ header, width, evenness }: Dialect) =>
  10 * (header?.weight ?? 0) + (width > 1 && evenness >= 0.5 ? 2 : 0) + evenness;

export function findDialect(head: Head, format: 'csv' | 'tsv', options: ColumnOptions): Dialect {
  const given = options.separator ?? SEPARATOR_LINE.exec(head.text)?.[1];
  const dialects = (given === undefined ? SEPARATORS : [given])
    .map((separator) =>
      format === 'tsv' && separator === '\t' && !SEPARATOR_LINE.test(head.text)
        ? tabDialect(head, options)
        : quotedDialect(head, separator, options),
    )
    // Only a header shows that a TSV has another separator.
    .filter(({ header, width }, index) => format === 'csv' || index === 0 || (header && width > 1));
  return dialects.reduce((best, dialect) => (meritOf(dialect) > meritOf(best) ? dialect : best));
}
