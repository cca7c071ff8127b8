// CSV and TSV, as rows with named fields.
import { AcclimateError, type Place } from '../../errors.js';
import { unguardCell } from './cells.js';
import { readQuoted, readUnquoted } from '../lines/csv.js';
import { parseJson } from '../json/jsonl.js';
import { checkColumns } from '../limits.js';
import type { PlacedValue } from '../gold/entry.js';
import type { TextStream } from '../stream.js';
import { type Dialect, findDialect } from '../guess/table-dialect.js';
import { keysOf } from '../guess/table-header.js';
import { guessLayout, isInteger } from '../guess/table-layout.js';
import type { Reading } from '../types.js';

const HEAD_CHARACTERS = 64 * 1024;
/** A list of spans, as annotation tools put it in a cell. */
const JSON_LIST = /^\[\s*(\{\s*"|\[\s*\d+\s*,|\]$)/;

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
    const cell = cells.at(column) ?? '';
    const isGold = key === 'label' || key === 'spans';
    if (key === '' || (isGold && reading.ignoreLabels)) continue;
    if (isGold && JSON_LIST.test(cell) && !cell.includes(']('))
      fields[key] = parseJson(cell, place, 'This list of spans is not valid JSON. Export it again.');
    else if (key === 'label') fields[key] = labelIn(cell.trim());
    else if (key === 'spans') fields[key] = cell.trim() ? cell : null;
    else if (key === 'text' || key === 'suggested' || key === 'target_in_text') fields[key] = cell;
    else fields[key] = cell.trim() || null;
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

const looksQuoted = (cell: string) =>
  cell.startsWith('"') && cell.endsWith('"') && cell.slice(1, -1).includes('""');

export async function* readTable(
  stream: TextStream,
  format: 'csv' | 'tsv',
  reading: Reading,
): AsyncGenerator<PlacedValue> {
  const { file } = stream;
  const dialect = findDialect(await stream.peek(HEAD_CHARACTERS), format, reading);
  const { rows, header, quoted, separator } = dialect;
  for (const cells of rows) checkColumns(cells, { file });
  let keys: string[];
  let above: number;
  if (header) {
    keys = keysOf(rows[header.row], reading, { file });
    above = header.row + 1;
    if (rows.slice(0, header.row).some((cells) => cells.filter(Boolean).length >= keys.length))
      reading.warn(
        `${file}: The ${header.row} row(s) above the header were taken for a title, and left out.`,
      );
  } else {
    const layout = guessLayout(rows, format, file);
    // A lone column of predictions is the label, as in the task's system.tsv.
    keys = reading.predicted && layout.keys.length === 1 ? ['label'] : layout.keys;
    above = Number(layout.skipsFirst);
    const numbers =
      keys.join() === 'text' && rows.length > 1 && rows.every(([cell]) => isInteger(cell.trim()));
    if (numbers && !reading.loneLabels)
      throw invalid('This table holds numbers and no text. Give the file that has the text.', { file });
    if ((reading.textColumn ?? reading.labelColumn) !== undefined && rows.length > 0)
      reading.warn(
        `${file}: No header has the columns that were named, so they were told from what they hold.`,
      );
  }
  // Files that were joined end to end repeat their header.
  const isHeader = (cells: string[]) =>
    header && keys.length > 1 && rows[header.row].every((name, at) => name.trim() === cells.at(at)?.trim());

  for await (const { cells, line } of quoted ? readQuoted(stream, separator) : readUnquoted(stream)) {
    if (above-- > 0 || isHeader(cells)) continue;
    const origin = { file, line, format };
    const value = fieldsOf(cells, keys, dialect, reading, origin);
    const doubt =
      !quoted && cells.some(looksQuoted)
        ? 'This cell looks quoted by a spreadsheet, unlike the first rows, and its quotes were read as text. ' +
          'If the file quotes its cells, use --input-format csv.'
        : value.text === ''
          ? 'This row has no text, and was read as an empty document.'
          : undefined;
    yield { value, place: { origin }, doubt };
  }
}
