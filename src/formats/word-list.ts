// A word list as a spreadsheet saves it: a phrase and its label on each row. docs/methods.md has the rules.
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { AcclimateError, type Place } from '../errors.js';
import { readText } from './decode.js';

export interface ListedPhrase {
  phrase: string;
  label: string;
  origin: Place;
}

interface Row {
  cells: string[];
  line: number;
}

const SEPARATORS = ['\t', ',', ';', '|'];
const PHRASE_COLUMN = /^(phrases?|words?|terms?|text|patterns?|cues?)$/i;
const LABEL_COLUMN = /^(labels?|types?|class|tags?|entity)$/i;
/** How far down a header may stand, under a title. */
const HEADER_ROWS = 10;
/** An apostrophe keeps a spreadsheet from taking a cell for a formula. */
const FORMULA = /^('*[=+\-@＝＋－＠])/;
const GUARDED = /^'('*[=+\-@＝＋－＠])/;

function readRows(text: string, delimiter: string): Row[] | undefined {
  const rows: Row[] = [];
  try {
    parse(text, {
      delimiter,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      relax_quotes: true,
      trim: true,
      on_record: (cells: string[], { lines }) =>
        void (cells.some(Boolean) && rows.push({ cells, line: lines })),
    });
    return rows;
  } catch {
    // Quotes that are unbalanced under this separator may be right under another.
    return undefined;
  }
}

function findColumns(rows: Row[]) {
  for (const [index, { cells }] of rows.slice(0, HEADER_ROWS).entries()) {
    const phrase = cells.findIndex((cell) => PHRASE_COLUMN.test(cell));
    const label = cells.findIndex((cell) => LABEL_COLUMN.test(cell));
    if (phrase >= 0 && label >= 0)
      return { header: true, width: cells.length, phrase, label, body: rows.slice(index + 1) };
  }
  return { header: false, width: 2, phrase: 0, label: 1, body: rows };
}

export async function readWordList(file: string, signal?: AbortSignal): Promise<ListedPhrase[]> {
  const text = (await readText(file, signal)).text.replace(/^"?sep=."?(?=[\r\n])/i, '');
  const tables = SEPARATORS.map((separator) => readRows(text, separator))
    .filter((rows) => rows !== undefined)
    .map(findColumns);
  const fit = ({ header, body }: (typeof tables)[number]) =>
    header ? Number.MAX_SAFE_INTEGER : body.filter(({ cells }) => cells.length > 1).length;
  const table = tables.sort((a, b) => fit(b) - fit(a)).at(0);
  const form = 'Give each row a phrase and its label, under the header "phrase,label".';
  if (!table)
    throw new AcclimateError('INPUT_INVALID', `A quotation mark is never closed. ${form}`, { file });
  if (table.body.length === 0)
    throw new AcclimateError('INPUT_INVALID', `The list is empty. ${form}`, { file });

  return table.body.map(({ cells, line }) => {
    const [phrase, label] = [table.phrase, table.label].map((at) => cells.at(at)?.replace(GUARDED, '$1'));
    const origin = { file, line };
    if (!phrase || !label) {
      throw new AcclimateError(
        'INPUT_INVALID',
        `This row has no ${phrase ? 'label' : 'phrase'}. ${form}`,
        origin,
      );
    }
    if (cells.slice(table.width).some(Boolean)) {
      const excess = table.header ? 'more cells than the header' : 'more than two cells';
      throw new AcclimateError('INPUT_INVALID', `This row has ${excess}. ${form}`, origin);
    }
    return { phrase, label, origin };
  });
}

export function formatWordList(list: readonly Omit<ListedPhrase, 'origin'>[]): string {
  const rows = list.map(({ phrase, label }) => [phrase, label].map((cell) => cell.replace(FORMULA, "'$1")));
  return stringify([['phrase', 'label'], ...rows]);
}
