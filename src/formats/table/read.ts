// CSV and TSV, as rows with named fields.
import type { Place } from '../../errors.js';
import { readSentences } from '../conll/read.js';
import { invalid } from '../faults.js';
import type { Fields, PlacedValue } from '../gold/entry.js';
import { type Dialect, findDialect, swallowsRows } from '../guess/table-dialect.js';
import { findLayout } from '../guess/table-layout.js';
import { holdsTokens, isTokenHeader } from '../guess/token-columns.js';
import { OWN_COLUMNS } from '../names.js';
import type { Reading } from '../options.js';
import { readRows } from '../rows.js';
import { HEAD_CHARACTERS, LINE_BREAK, type TextStream } from '../stream.js';
import { isListCell, labelIn, listIn, unguardCell } from './cells.js';
import { type Cells, checkColumns, readQuoted, readUnquoted } from './csv.js';

type Table = Dialect & { stream: TextStream; format: 'csv' | 'tsv'; reading: Reading };

/** The headers that `predict` writes. */
const OUTPUT = /^id,text,(spans|(label,score|labels),target_in_text)$/;
const GOLD = ['label', 'labels', 'spans'];

/** With no quoting and no other columns, further tabs belong to the text. */
function withTabsInText(cells: string[], keys: string[]): string[] {
  const [text, extra] = [keys.indexOf('text'), cells.length - keys.length];
  if (extra <= 0 || keys.length > 2 || text < 0) return cells;
  return cells.toSpliced(text, extra + 1, cells.slice(text, text + extra + 1).join('\t'));
}

function valueIn(cell: string, key: string, place: Place): unknown {
  if (key === 'text' || key === 'suggested' || key === 'target_in_text') return cell;
  const trimmed = cell.trim();
  if (key === 'spans' && (!isListCell(trimmed) || cell.includes(']('))) return trimmed ? cell : null;
  if (key === 'id' || (key !== 'spans' && OWN_COLUMNS.test(key))) return trimmed || null;
  if (!isListCell(trimmed)) return key === 'words' ? cell : labelIn(trimmed);
  try {
    return listIn(trimmed, place);
  } catch (error) {
    // Another column may hold anything.
    if (GOLD.includes(key) || key === 'words') throw error;
    return trimmed;
  }
}

function fieldsOf(given: string[], keys: string[], { quoted, header, reading }: Table, place: Place): Fields {
  const fault = (message: string) => invalid(message, place);
  const cells = quoted ? given.map(unguardCell) : withTabsInText(given, keys).map((cell) => cell.trim());
  const remedy = quoted ? 'Put quotes around a cell that holds the separator.' : 'Remove the extra tab.';
  if (cells.slice(keys.length).some(Boolean))
    throw fault(`This row has more cells than the table has columns. ${remedy}`);
  if (cells.length === 1 && keys.length > 1 && !(header && keys[0] === 'text')) {
    if (reading.ignoreLabels && !header) return { text: cells[0] };
    const cause = `This line has no ${quoted ? 'separator' : 'tab'}, unlike others.`;
    throw fault(`${cause} Add its other cells or, if it is a note, remove it.`);
  }
  const fields: Fields = {};
  keys.forEach((key, column) => {
    if (key === '' || key === '__proto__' || (reading.ignoreLabels && GOLD.includes(key))) return;
    fields[key === 'words' ? 'text' : key] = valueIn(cells.at(column) ?? '', key, place);
  });
  // An empty cell means no gold, except that a blank text has nothing to mark.
  if (fields.spans === null && typeof fields.text === 'string' && !fields.text.trim()) fields.spans = [];
  if (!header && !reading.textColumn && fields.id === null)
    throw fault('This row has no id, unlike others. Fill it in or, if it is a title, remove it.');
  if (fields.text === '' && !header)
    throw fault('This row has no text. Fill it in or, if it is a title, remove it.');
  if (!quoted && typeof fields.label === 'string' && /^".*"$/.test(fields.label))
    throw fault('This label is in quotes. If the file quotes its cells, read it with --input-format csv.');
  return fields;
}

async function* cellsOf({ stream, format, quoted, separator, rows, width }: Table): AsyncGenerator<Cells> {
  const isTsv = format === 'tsv' && separator === '\t';
  // With one column, only a doubled quotation mark shows that the others are not stray.
  const isDoubtful = isTsv && width === 1 && !rows.some(({ cells }) => cells[0].includes('"'));
  const mayStray = (isTsv || separator !== '\t') && !OUTPUT.test(String(rows.at(0)?.cells));
  const message =
    'The quotation marks of this cell take in lines that look like rows. If they are text, put quotes around ' +
    `each such cell and double them${isDoubtful ? ', or use --input-format lines' : ''}.` +
    (isTsv ? ' If the cell has line breaks, use --input-format csv.' : '');
  for await (const row of quoted ? readQuoted(stream, separator) : readUnquoted(stream)) {
    if (isDoubtful ? LINE_BREAK.test(row.cells[0]) : mayStray && swallowsRows(row.cells, separator))
      throw invalid(message, { file: stream.file, line: row.line });
    // A table that was pasted from Markdown ends in its fence.
    if (width === 1 || row.cells.length > 1 || row.cells[0] !== '```') yield row;
  }
}

/** An empty row ends a sentence. */
async function* tokensOf(table: Table, from: number): AsyncGenerator<Cells[]> {
  let next = from;
  for await (const row of cellsOf(table)) {
    if (row.line < from) continue;
    yield row.line > next ? [{ cells: [], line: next }, row] : [row];
    next = row.line + 1;
  }
}

async function* valuesOf(table: Table): AsyncGenerator<PlacedValue> {
  const { stream, format, header, rows, reading } = table;
  const { keys, skipped } = findLayout(table, format, reading, stream.file);
  const names = header && rows[header.row].cells;
  const isOutput = !reading.ignoreLabels && OUTPUT.test(String(names));
  // Files that were joined end to end repeat their header.
  const isHeader = (cells: string[]) =>
    keys.length > 1 && names?.every((name, at) => name.trim() === cells.at(at)?.trim());
  for await (const { cells, line } of cellsOf(table)) {
    if (skipped?.some((row) => row.line === line) || isHeader(cells)) continue;
    const origin = { file: stream.file, line, format, ...(isOutput && { predicted: true }) };
    yield { value: fieldsOf(cells, keys, table, origin), origin };
  }
}

export async function readTable(stream: TextStream, format: 'csv' | 'tsv', reading: Reading) {
  const { file } = stream;
  const table = {
    ...findDialect(await stream.peek(HEAD_CHARACTERS), format, reading),
    stream,
    format,
    reading,
  };
  for (const { cells } of table.rows) checkColumns(cells, { file });
  const top = table.header?.row ?? 0;
  const rows = table.rows.slice(top > 0 && isTokenHeader(table.rows[top].cells, reading) ? top : 0);
  const head = rows.map(({ cells }) => cells);
  if (!holdsTokens(head, reading)) return readRows(valuesOf(table), file, reading);
  return readSentences(tokensOf(table, rows[0].line), head, { file, format }, reading);
}
