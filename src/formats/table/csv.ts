// Text to rows of cells.
import { pipeline, Readable } from 'node:stream';
import { CsvError, type Options, parse as parseStream } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import type { Place } from '../../errors.js';
import { invalid, LIMITS, tooLarge } from '../faults.js';
import { type Head, LINE_BREAK, type TextStream, withoutMark } from '../stream.js';

export const SEPARATORS = ['\t', ',', ';', '|'];
/** Excel's way of naming the separator, on the first line. */
export const SEPARATOR_LINE = /^"?sep=(.)"?(?=[\r\n])/i;

const BAD_QUOTES =
  'A quotation mark that opens a cell does not close it. Put quotes around the whole cell, and double any that are inside it.';

/** `line` is where the row starts. */
export type Cells = { cells: string[]; line: number };

export function checkColumns(cells: readonly string[], place: Place): void {
  if (cells.length > LIMITS.columns)
    throw tooLarge(`A table may have ${LIMITS.columns} columns. Put each row on a line of its own.`, place);
}

/** Unless `strict`, a quotation mark inside a cell that does not start with one is text. */
const optionsFor = (separator: string, strict: boolean): Options => ({
  delimiter: separator,
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: !strict,
  trim: true,
  max_record_size: LIMITS.lineCharacters,
  ignore_last_delimiters: LIMITS.columns + 1,
});

const linesIn = (cells: string[]) => cells.join(' ').split(LINE_BREAK).length;
const isFilled = (cells: string[]) => cells.some((cell) => cell.trim());

/** The rows that are not empty, or undefined if the quotes don't fit this separator. */
export function splitRows({ text, cut }: Head, separator: string, strict = false): Cells[] | undefined {
  const rows: Cells[] = [];
  let line = 1;
  const keep = (cells: string[]) => {
    if (isFilled(cells)) rows.push({ cells, line });
    line += linesIn(cells);
    return null;
  };
  try {
    // on_record keeps the rows before a cut, but makes the parser much slower.
    const options = { ...optionsFor(separator, strict), ...(cut && { on_record: keep }) };
    parse(text.replace(SEPARATOR_LINE, ''), options).forEach(keep);
  } catch (error) {
    return cut && error instanceof CsvError && error.code === 'CSV_QUOTE_NOT_CLOSED' ? rows : undefined;
  }
  return cut && rows.length > 1 ? rows.slice(0, -1) : rows;
}

async function* bodyOf(stream: TextStream): AsyncGenerator<string> {
  let count = 0;
  for await (const chunk of stream)
    yield count++ > 0 ? chunk : withoutMark(chunk).replace(SEPARATOR_LINE, '');
}

export async function* readQuoted(stream: TextStream, separator: string): AsyncGenerator<Cells> {
  // The parser counts a CRLF inside quotes as two lines, and runs ahead of its reader.
  const place = { file: stream.file, line: 1 };
  const toRow = ({ record: cells, raw }: { record: string[]; raw: string }): Cells | null => {
    checkColumns(cells, place);
    // A stray quote at the start of a cell would swallow the rows after it.
    const suspect = cells.some((cell) => cell.startsWith('"'));
    if (suspect && !splitRows({ text: raw, cut: false }, separator, true)) throw invalid(BAD_QUOTES, place);
    const row = { cells, line: place.line };
    place.line += linesIn(cells);
    return isFilled(cells) ? row : null;
  };
  // With `raw`, the library's types for on_record are not what it passes.
  const options = { ...optionsFor(separator, false), raw: true, on_record: toRow } as unknown as Options;
  try {
    yield* pipeline(Readable.from(bodyOf(stream)), parseStream(options), () => undefined);
  } catch (error) {
    // The parser's own error quotes the text.
    if (!(error instanceof CsvError)) throw error;
    if (error.code !== 'CSV_MAX_RECORD_SIZE') throw invalid(BAD_QUOTES, place);
    const limit = `A row may have ${LIMITS.lineCharacters} characters.`;
    throw tooLarge(`${limit} Check that its quotation marks are closed.`, place);
  }
}

export const splitTabs = (line: string) => line.trimEnd().split('\t', LIMITS.columns + 1);

/** Only a writer that quotes its cells doubles the quotation marks inside one. */
function unquoted(cell: string): string {
  const inside = cell.slice(1, -1);
  const isQuoted = /^".*""/s.test(cell) && cell.endsWith('"') && !inside.replaceAll('""', '').includes('"');
  return isQuoted ? inside.replaceAll('""', '"') : cell;
}

/** Tabs and line breaks always divide, and quotation marks are text. */
export async function* readUnquoted(stream: TextStream): AsyncGenerator<Cells> {
  for await (const { text, line } of stream.lines()) {
    const cells = splitTabs(text).map(unquoted);
    checkColumns(cells, { file: stream.file, line });
    // An empty last cell still shows that the line has its tab.
    yield { cells: cells.length === 1 && text.includes('\t') ? [...cells, ''] : cells, line };
  }
}
