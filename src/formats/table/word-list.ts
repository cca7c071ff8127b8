// A word list as a spreadsheet saves it: a phrase and its label on each row. docs/methods.md has the rules.
import { stringify } from 'csv-stringify/sync';
import type { Place } from '../../errors.js';
import { argmax } from '../../numbers.js';
import { invalid } from '../faults.js';
import { dataAbove, HEADER_ROWS } from '../guess/table-header.js';
import { HEAD_CHARACTERS, TextStream } from '../stream.js';
import { guardCell, unguardCell } from './cells.js';
import type { Cells } from './csv.js';

export type ListedPhrase = { phrase: string; label: string; origin: Place };

const PHRASE_COLUMN = /^(phrases?|words?|terms?|text|patterns?|cues?)$/i;
const LABEL_COLUMN = /^(labels?|types?|class|tags?|entity)$/i;

function findColumns(rows: Cells[]) {
  for (const [header, { cells }] of rows.slice(0, HEADER_ROWS).entries()) {
    const columns = [PHRASE_COLUMN, LABEL_COLUMN].map((name) => cells.findIndex((cell) => name.test(cell)));
    if (!columns.includes(-1)) return { header, width: cells.length, columns };
  }
  return { header: -1, width: 2, columns: [0, 1] };
}

export async function readWordList(file: string, signal?: AbortSignal): Promise<ListedPhrase[]> {
  const { SEPARATORS, splitRows } = await import('./csv.js');
  const { text } = await new TextStream(file, signal).whole();
  // The start tells the separator, so that a long list is parsed once. Quotes may fit one and not another.
  const head = { text: text.slice(0, HEAD_CHARACTERS), cut: text.length > HEAD_CHARACTERS };
  const fits = SEPARATORS.map((separator) => {
    const rows = splitRows(head, separator);
    if (!rows) return -1;
    return findColumns(rows).header >= 0 ? Infinity : rows.filter(({ cells }) => cells.length > 1).length;
  });
  const rows = splitRows({ text, cut: false }, SEPARATORS[argmax(fits)]);
  const form = 'Give each row a phrase and its label, under the header "phrase,label".';
  const fault = (cause: string, line?: number) => invalid(`${cause} ${form}`, { file, line });
  if (!rows) throw fault('A quotation mark is never closed.');
  const { header, width, columns } = findColumns(rows);
  const body = header < 0 ? rows : [...dataAbove(rows, header, file), ...rows.slice(header + 1)];
  if (body.length === 0) throw fault('The list is empty.');

  return body.map(({ cells, line }) => {
    const [phrase, label] = columns.map((at) => unguardCell(cells.at(at) ?? ''));
    if (!phrase || !label) throw fault(`This row has no ${phrase ? 'label' : 'phrase'}.`, line);
    const excess = header >= 0 ? 'more cells than the header' : 'more than two cells';
    if (cells.slice(width).some(Boolean)) throw fault(`This row has ${excess}.`, line);
    return { phrase, label, origin: { file, line } };
  });
}

export function formatWordList(list: readonly Omit<ListedPhrase, 'origin'>[]): string {
  const rows = list.map(({ phrase, label }) => [phrase, label].map(guardCell));
  return stringify([['phrase', 'label'], ...rows]);
}
