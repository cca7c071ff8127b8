// Text to rows of cells.
import { pipeline, Readable } from 'node:stream';
import { CsvError, type Options, parse as parseStream } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { AcclimateError, type Place } from '../../errors.js';
import { checkColumns, LIMITS } from '../limits.js';
import { type Head, type TextStream, withoutMark } from '../stream.js';
import { LINE_BREAK, readLines } from './decode.js';

export const SEPARATORS = ['\t', ',', ';', '|'];
/** Excel's way of naming the separator, on the first line. */
export const SEPARATOR_LINE = /^"?sep=(.)"?(?=[\r\n])/i;

export interface Cells {
  cells: string[];
  /** Where the row starts. */
  line: number;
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

function badQuotes(place: Place): AcclimateError {
  const message =
    'A quotation mark that opens a cell does not close it. ' +
    'Put quotes around the whole cell, and double any that are inside it.';
  return new AcclimateError('INPUT_INVALID', message, place);
}

async function* bodyOf(stream: TextStream): AsyncGenerator<string> {
  let first = true;
  for await (const chunk of stream) {
    yield first ? withoutMark(chunk).replace(SEPARATOR_LINE, '') : chunk;
    first = false;
  }
}

export async function* readQuoted(stream: TextStream, separator: string): AsyncGenerator<Cells> {
  const { file } = stream;
  // The parser counts a CRLF inside quotes as two lines, and runs ahead of its reader.
  let line = 1;
  const toRow = ({ record: cells, raw }: { record: string[]; raw: string }): Cells | null => {
    checkColumns(cells, { file, line });
    // A stray quote at the start of a cell would swallow the rows after it.
    const suspect = cells.some((cell) => cell.startsWith('"'));
    if (suspect && !splitRows({ text: raw, cut: false }, separator, true)) throw badQuotes({ file, line });
    const row = { cells, line };
    line += linesIn(cells);
    return isFilled(cells) ? row : null;
  };
  // With `raw`, the library's types for on_record are not what it passes.
  const options = { ...optionsFor(separator, false), raw: true, on_record: toRow } as unknown as Options;
  try {
    yield* pipeline(Readable.from(bodyOf(stream)), parseStream(options), () => undefined);
  } catch (error) {
    // The parser's own error quotes the text.
    if (!(error instanceof CsvError)) throw error;
    if (error.code !== 'CSV_MAX_RECORD_SIZE') throw badQuotes({ file, line });
    const message = `A row may have ${LIMITS.lineCharacters} characters. Check that its quotation marks are closed.`;
    throw new AcclimateError('LIMIT_EXCEEDED', message, { file, line });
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
  for await (const { text, line } of readLines(stream)) {
    if (!text.trim()) continue;
    const cells = splitTabs(text).map(unquoted);
    checkColumns(cells, { file: stream.file, line });
    // An empty last cell still shows that the line has its tab.
    yield { cells: cells.length === 1 && text.includes('\t') ? [...cells, ''] : cells, line };
  }
}
