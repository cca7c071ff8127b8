// CSV and TSV, as rows with named fields.
import { AcclimateError, type Place } from '../../errors.js';
import { readSentences } from '../conll/read.js';
import type { Entry, PlacedValue } from '../gold/entry.js';
import { type Dialect, findDialect, swallowsRows } from '../guess/table-dialect.js';
import { dataAbove, keysOf } from '../guess/table-header.js';
import { guessLayout, isInteger } from '../guess/table-layout.js';
import { holdsTokens, isTokenHeader } from '../guess/token-columns.js';
import { checkColumns } from '../limits.js';
import { type Cells, readQuoted, readUnquoted } from '../lines/csv.js';
import { HEAD_CHARACTERS, LINE_BREAK } from '../lines/decode.js';
import { OWN_COLUMNS, ROLES } from '../names.js';
import type { TextStream } from '../stream.js';
import type { Reading } from '../types.js';
import { isListCell, listIn, unguardCell } from './cells.js';

type Format = 'csv' | 'tsv';

/** The headers that `predict` writes. */
const OUTPUT = /^id,text,(spans|(label,score|labels),target_in_text)$/;

const GOLD = ['label', 'labels', 'spans'];

const invalid = (message: string, place: Place) => new AcclimateError('INPUT_INVALID', message, place);

/** With no quoting and no other columns, further tabs belong to the text. */
function withTabsInText(cells: string[], keys: string[]): string[] {
  const text = keys.indexOf('text');
  const extra = cells.length - keys.length;
  if (extra <= 0 || keys.length > 2 || text < 0) return cells;
  return cells.toSpliced(text, extra + 1, cells.slice(text, text + extra + 1).join('\t'));
}

/** Spreadsheets and pandas respell a whole number as 1.0, 1E+00 or −1, and a missing value as NaN or #N/A. */
function labelIn(cell: string): string | null {
  if (/^(|NaN|#N\/A|#[A-Z/0]+[!?])$/.test(cell)) return null;
  const number = /^(-?\d+)(\.0+)?(E\+?0+)?$/i.exec(cell.normalize('NFKC').replace('−', '-'));
  return number?.[1] ?? cell;
}

function valueIn(cell: string, key: string, place: Place): unknown {
  if (key === 'text' || key === 'suggested' || key === 'target_in_text') return cell;
  const trimmed = cell.trim();
  if (key === 'spans' && (!isListCell(trimmed) || cell.includes(']('))) return trimmed ? cell : null;
  if (key === 'id' || (key !== 'spans' && OWN_COLUMNS.includes(key))) return trimmed || null;
  if (!isListCell(trimmed)) return key === 'words' ? cell : labelIn(trimmed);
  try {
    return listIn(trimmed, place);
  } catch (error) {
    // Another column may hold anything.
    if (GOLD.includes(key) || key === 'words') throw error;
    return trimmed;
  }
}

function fieldsOf(
  given: string[],
  keys: string[],
  { quoted, header }: Dialect,
  reading: Reading,
  place: Place,
) {
  const cells = quoted ? given.map(unguardCell) : withTabsInText(given, keys).map((cell) => cell.trim());
  if (cells.slice(keys.length).some(Boolean)) {
    const remedy = quoted ? 'Put quotes around a cell that holds the separator.' : 'Remove the extra tab.';
    throw invalid(`This row has more cells than the table has columns. ${remedy}`, place);
  }
  if (cells.length === 1 && keys.length > 1) {
    if (reading.ignoreLabels && !header) return { text: cells[0] };
    const lacking = quoted ? 'separator' : 'tab';
    if (!header || keys[0] !== 'text')
      throw invalid(
        `This line has no ${lacking}, unlike others. Add its other cells or, if it is a note, remove it.`,
        place,
      );
  }
  const fields: Record<string, unknown> = {};
  for (const [column, key] of keys.entries()) {
    const isGold = GOLD.includes(key);
    if (key === '' || key === '__proto__' || (isGold && reading.ignoreLabels)) continue;
    const value = valueIn(cells.at(column) ?? '', key, place);
    fields[key === 'words' ? 'text' : key] = value;
  }
  // An empty cell means no gold, except that a blank text has nothing to mark.
  if (fields.spans === null && typeof fields.text === 'string' && !fields.text.trim()) fields.spans = [];
  if (fields.text === '' && !header)
    throw invalid('This row has no text. Fill it in or, if it is a title, remove it.', place);
  if (!quoted && typeof fields.label === 'string' && /^".*"$/.test(fields.label))
    throw invalid(
      'This label is in quotes. If the file quotes its cells, read it with --input-format csv.',
      place,
    );
  return fields;
}

/** The key of each column, and the lines that are no data. */
function layoutOf({ rows: head, header, width }: Dialect, format: Format, reading: Reading, file: string) {
  const rows = head.map(({ cells }) => cells);
  if (header) {
    const data = dataAbove(head, header.row, file);
    if (data.length > 0)
      reading.warn(
        `${file}:${head[header.row].line}: This line was read as the header, and ${data.length} row(s) above it as data.`,
      );
    const skipped = head.slice(0, header.row + 1).filter((row) => !data.includes(row));
    return { keys: keysOf(rows[header.row], reading, { file }), skipped: skipped.map(({ line }) => line) };
  }
  const numbered = ROLES.map((role) => reading.named.find(role, Array<string>(width).fill('')));
  if (numbered[0] >= 0)
    return {
      keys: Array.from({ length: width }, (_, column) => ROLES[numbered.indexOf(column)] ?? ''),
      skipped: [],
    };
  const layout = guessLayout(rows, format, file);
  // A lone column of predictions is the label, as in the task's system.tsv.
  let keys = reading.predicted && layout.keys.length === 1 ? ['label'] : layout.keys;
  if (keys.length === 2 && numbered[1] >= 0 && keys[numbered[1]] !== 'label') keys = keys.toReversed();
  const numbers = keys.join() === 'text' && rows.length > 1 && rows.every(([cell]) => isInteger(cell.trim()));
  if (numbers && !reading.loneLabels)
    throw invalid('This table holds numbers and no text. Give the file that has the text.', { file });
  return { keys, skipped: layout.skipsFirst ? [head[0].line] : [] };
}

async function* cellsOf(stream: TextStream, format: Format, { quoted, separator, rows, width }: Dialect) {
  const isOutput = OUTPUT.test(String(rows.at(0)?.cells));
  const isTsv = format === 'tsv' && separator === '\t';
  // With one column, only a doubled quotation mark shows that the others are not stray.
  const isDoubtful = isTsv && width === 1 && !rows.some(({ cells }) => cells[0].includes('"'));
  for await (const row of quoted ? readQuoted(stream, separator) : readUnquoted(stream)) {
    const isStray = isDoubtful
      ? LINE_BREAK.test(row.cells[0])
      : (isTsv || separator !== '\t') && swallowsRows(row.cells, separator);
    if (isStray && !isOutput) {
      const message =
        'The quotation marks of this cell take in lines that look like rows. If they are text, put quotes around ' +
        `each such cell and double them${isDoubtful ? ', or use --input-format lines' : ''}.` +
        (isTsv ? ' If the cell has line breaks, use --input-format csv.' : '');
      throw invalid(message, { file: stream.file, line: row.line });
    }
    // A table that was pasted from Markdown ends in its fence.
    if (width === 1 || row.cells.length > 1 || row.cells[0] !== '```') yield row;
  }
}

/** An empty row ends a sentence. */
async function* withBreaks(rows: AsyncIterable<Cells>, from: number): AsyncGenerator<Cells> {
  let next = from;
  for await (const row of rows) {
    if (row.line < from) continue;
    if (row.line > next) yield { cells: [], line: next };
    next = row.line + 1;
    yield row;
  }
}

async function* valuesOf(
  stream: TextStream,
  format: Format,
  dialect: Dialect,
  reading: Reading,
): AsyncGenerator<PlacedValue> {
  const { file } = stream;
  const { keys, skipped } = layoutOf(dialect, format, reading, file);
  const names = dialect.header && dialect.rows[dialect.header.row].cells;
  const isOutput = !reading.ignoreLabels && OUTPUT.test(String(names));
  // Files that were joined end to end repeat their header.
  const isHeader = (cells: string[]) =>
    keys.length > 1 && names?.every((name, at) => name.trim() === cells.at(at)?.trim());
  for await (const { cells, line } of cellsOf(stream, format, dialect)) {
    if (skipped.includes(line) || isHeader(cells)) continue;
    const origin = { file, line, format, ...(isOutput && { predicted: true }) };
    const value = fieldsOf(cells, keys, dialect, reading, origin);
    const doubt = value.text === '' ? 'This row has no text, and was read as an empty document.' : undefined;
    yield { value, origin, doubt };
  }
}

export async function openTable(
  stream: TextStream,
  format: Format,
  reading: Reading,
): Promise<{ values: AsyncIterable<PlacedValue> } | { sentences: AsyncIterable<Entry> }> {
  const { file } = stream;
  const dialect = findDialect(await stream.peek(HEAD_CHARACTERS), format, reading);
  for (const { cells } of dialect.rows) checkColumns(cells, { file });
  const top = dialect.header?.row ?? 0;
  const rows = dialect.rows.slice(top > 0 && isTokenHeader(dialect.rows[top].cells, reading) ? top : 0);
  const head = rows.map(({ cells }) => cells);
  if (!holdsTokens(head, reading)) return { values: valuesOf(stream, format, dialect, reading) };
  const tokens = withBreaks(cellsOf(stream, format, dialect), rows[0].line);
  return { sentences: readSentences(tokens, head, { file, format }, reading) };
}
