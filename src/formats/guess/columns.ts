// What the cells of a column look like.
import { groupBy, share } from '../lists.js';

/** Tabs divide a line that has any, so that a token may hold a space or be one. */
export function splitColumns(line: string): string[] {
  const trimmed = line.trimEnd();
  if (trimmed.includes('\t')) return trimmed.split('\t').map((cell) => cell.trim() || cell);
  const cells = trimmed.split(/ +/);
  if (cells[0] !== '') return cells;
  return cells.length > 2 ? cells.slice(1) : [' ', cells[1]];
}

/** The most common number of columns, and the greater where two tie. */
export function usualWidth(rows: string[][]): number {
  const groups = [...groupBy(rows, ({ length }) => length)];
  return groups.sort((a, b) => b[1].length - a[1].length || b[0] - a[0]).at(0)?.[0] ?? 0;
}

export const columnsOf = (rows: string[][], width = usualWidth(rows)) =>
  Array.from({ length: width }, (_, column) => rows.map((row) => row.at(column)?.trim() ?? ''));

export const isInteger = (cell: string) => /^[-+]?\d+$/.test(cell);
export const hasWords = (cell: string, count: number) => cell.split(' ', count).length === count;
export const isProse = (cells: string[], words: number) =>
  share(cells, (cell) => hasWords(cell, words)) > 0.5;
