// A word list as a spreadsheet saves it: a phrase and its label on each row. docs/methods.md has the rules.
import { stringify } from 'csv-stringify/sync';
import { AcclimateError, type Place } from '../../errors.js';
import { dataAbove, HEADER_ROWS } from '../guess/table-header.js';
import type { Cells } from '../lines/csv.js';
import { readText } from '../lines/decode.js';
import { TextStream } from '../stream.js';
import { guardCell, unguardCell } from './cells.js';

export interface ListedPhrase {
  phrase: string;
  label: string;
  origin: Place;
}

/** The separator is told from so many characters, so that a long list is parsed once. */
const HEAD_CHARACTERS = 2 ** 16;

const PHRASE_COLUMN = /^(phrases?|words?|terms?|text|patterns?|cues?)$/i;
const LABEL_COLUMN = /^(labels?|types?|class|tags?|entity)$/i;

function findColumns(rows: Cells[]) {
  for (const [index, { cells }] of rows.slice(0, HEADER_ROWS).entries()) {
    const phrase = cells.findIndex((cell) => PHRASE_COLUMN.test(cell));
    const label = cells.findIndex((cell) => LABEL_COLUMN.test(cell));
    if (phrase >= 0 && label >= 0) return { header: index, rows, width: cells.length, phrase, label };
  }
  return { header: -1, rows, width: 2, phrase: 0, label: 1 };
}

export async function readWordList(file: string, signal?: AbortSignal): Promise<ListedPhrase[]> {
  const { SEPARATORS, splitRows } = await import('../lines/csv.js');
  const { text } = await readText(new TextStream(file, signal));
  // Quotes that are unbalanced under one separator may be right under another.
  const head = { text: text.slice(0, HEAD_CHARACTERS), cut: text.length > HEAD_CHARACTERS };
  const tables = SEPARATORS.flatMap((separator) => {
    const first = splitRows(head, separator);
    return first ? [{ separator, ...findColumns(first) }] : [];
  });
  const fit = ({ header, rows }: (typeof tables)[number]) =>
    header >= 0 ? Number.MAX_SAFE_INTEGER : rows.filter(({ cells }) => cells.length > 1).length;
  const best = tables.sort((a, b) => fit(b) - fit(a)).at(0);
  const all = best && splitRows({ text, cut: false }, best.separator);
  const table = all && findColumns(all);
  const form = 'Give each row a phrase and its label, under the header "phrase,label".';
  const invalid = (cause: string, line?: number) =>
    new AcclimateError('INPUT_INVALID', `${cause} ${form}`, { file, line });
  if (!table) throw invalid('A quotation mark is never closed.');
  const { header, rows } = table;
  const body = header < 0 ? rows : [...dataAbove(rows, header, file), ...rows.slice(header + 1)];
  if (body.length === 0) throw invalid('The list is empty.');

  return body.map(({ cells, line }) => {
    const [phrase, label] = [table.phrase, table.label].map((at) => unguardCell(cells.at(at) ?? ''));
    if (!phrase || !label) throw invalid(`This row has no ${phrase ? 'label' : 'phrase'}.`, line);
    const excess = header >= 0 ? 'more cells than the header' : 'more than two cells';
    if (cells.slice(table.width).some(Boolean)) throw invalid(`This row has ${excess}.`, line);
    return { phrase, label, origin: { file, line } };
  });
}

export function formatWordList(list: readonly Omit<ListedPhrase, 'origin'>[]): string {
  const rows = list.map(({ phrase, label }) => [phrase, label].map(guardCell));
  return stringify([['phrase', 'label'], ...rows]);
}
