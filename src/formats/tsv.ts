import { AcclimateError } from '../errors.js';
import type { ClassifierPrediction } from '../text/document.js';
import { type Line, parseLines, readLines } from './decode.js';
import { findLayout, type Layout } from './tsv-layout.js';
import type { Reading, Row } from './types.js';

type TableRow = Omit<Row, 'text'> & { text?: string };

/** In a table of two columns, further tabs belong to the text. */
function cellsOf(line: string, { width, label }: Layout): string[] {
  if (width === 1) return [line];
  const cells = line.trimEnd().split('\t');
  if (width > 2 || cells.length <= 2) return cells;
  return label === 1
    ? [cells.slice(0, -1).join('\t'), ...cells.slice(-1)]
    : [cells[0], cells.slice(1).join('\t')];
}

function rowParser(layout: Layout, file: string, ignoreLabels: boolean) {
  let atHeader = layout.header;
  return ({ text, line }: Line): TableRow | undefined => {
    if (!text.trim()) return undefined;
    if (atHeader) {
      atHeader = false;
      return undefined;
    }
    const origin = { file, line, format: 'tsv' as const };
    const refuse = (message: string) => new AcclimateError('INPUT_INVALID', message, origin);
    if (layout.width > 1 && !text.includes('\t')) {
      if (ignoreLabels) return { text: text.trim(), origin };
      throw refuse(
        'This line has no tab, unlike others. Each line is one row: its label and text, with a tab between.',
      );
    }
    const cells = cellsOf(text, layout);
    if (cells.length > layout.width)
      throw refuse('This line has more columns than the header. Remove the extra tab.');
    const cell = (column: number | undefined) =>
      column === undefined ? undefined : (cells.at(column) ?? '').trim();
    const row: TableRow = { text: cell(layout.text), origin };
    if (row.text === '') throw refuse('This row has no text. Fill it in or, if it is a title, remove it.');
    const [id, label] = [cell(layout.id), cell(layout.label)];
    if (id) row.id = id;
    if (label && !ignoreLabels) {
      if (/^".*"$/.test(label)) throw refuse('This label is in quotes. Save the file with no quoting.');
      row.label = label;
    }
    return row;
  };
}

export async function* readTsv(file: string, { ignoreLabels, signal, warn }: Reading): AsyncGenerator<Row> {
  const rows = parseLines(readLines(file, signal), (head) => {
    const layout = findLayout(head, file);
    if (layout.text !== undefined) return rowParser(layout, file, ignoreLabels);
    throw new AcclimateError('INPUT_INVALID', 'The header names no column "text". Add or rename one.', {
      file,
    });
  });
  let warned = false;
  for await (const { text = '', ...row } of rows) {
    if (!warned && text.startsWith('"') && text.endsWith('"') && text.slice(1, -1).includes('""')) {
      warned = true;
      warn(
        `${file}:${String(row.origin.line)}: This text looks quoted by a spreadsheet. TSV has no quoting, so the quotes are read as text.`,
      );
    }
    yield { text, ...row };
  }
}

/** Predicted labels, where a lone column is the label, as in the task's system.tsv. */
export function readTsvLabels(file: string, signal: AbortSignal | undefined): AsyncGenerator<TableRow> {
  return parseLines(readLines(file, signal), (head) => {
    const layout = findLayout(head, file);
    return rowParser(
      layout.width === 1 ? { header: layout.header, width: 1, label: 0 } : layout,
      file,
      false,
    );
  });
}

export function formatTsv({ label }: ClassifierPrediction): string {
  if (!/^[^\t\r\n]+$/.test(label)) {
    const message =
      'A label is empty or holds a tab or line break, which TSV cannot store. Use --format jsonl.';
    throw new AcclimateError('OPTION_INVALID', message);
  }
  return label;
}
