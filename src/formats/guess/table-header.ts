// Which column holds what, by its name.
import { AcclimateError, type Place } from '../../errors.js';
import type { Cells } from '../lines/csv.js';
import {
  flagOf,
  givenName,
  indexOfName,
  OTHER_NAMES,
  OWN_COLUMNS,
  plainName,
  PREDICTED,
  type Role,
  ROLES,
  TOKEN_KEYS,
} from '../names.js';
import type { ColumnOptions, Reading } from '../types.js';
import { isInteger } from './table-layout.js';

/** How far down a header may stand, under a title. */
export const HEADER_ROWS = 10;

/** These mean something else as keys of JSON. */
const TAKEN: readonly string[] = [...ROLES, 'complete', 'answer'];

/** Each is tried in turn. */
function usualNames(role: Role): ((name: string) => boolean)[] {
  const lists = { text: TOKEN_KEYS, label: ['ner_tags'], id: [] as string[] }[role];
  return [(name) => name === role, (name) => OTHER_NAMES[role].test(name), (name) => lists.includes(name)];
}

/** How sure it is that these cells are a header. A name that the caller gave counts twice. */
function weightOf(cells: string[], options: ColumnOptions): number {
  const names = cells.map(plainName);
  const weights = ROLES.map((role): number => {
    if (indexOfName(cells, givenName(role, options)) >= 0) return 2;
    const fits = (name: string) =>
      usualNames(role).some((test) => test(name)) || (role === 'label' && PREDICTED.test(name));
    return Number(names.some(fits));
  });
  const weight = weights[0] + weights[1] + weights[2];
  // One such word may be a row's own label, or its text beside a number.
  const doubtful =
    weight === 1 && cells.length > 1 && (weights[0] === 0 || names.some((name) => /^-?\d+$/.test(name)));
  return doubtful ? 0 : weight;
}

export interface Header {
  row: number;
  weight: number;
}

/** `width` is that of most rows, which a header with only one known name must have too. */
export function findHeader(rows: string[][], options: ColumnOptions, width = 0): Header | undefined {
  let best: Header | undefined;
  for (const [row, cells] of rows.slice(0, HEADER_ROWS).entries()) {
    const weight = weightOf(cells, options);
    const filled = cells.filter(Boolean).length;
    const couldBeTitle = filled === 1 && width > 2;
    const underData = rows.slice(0, row).some((above) => above.filter(Boolean).length >= filled);
    if (weight === 1 && (cells.length < width || couldBeTitle || underData)) continue;
    if (weight > (best?.weight ?? 0)) best = { row, weight };
  }
  return best;
}

/** The rows above a header that are data, as in a file that was sorted. The others are its title. */
export function dataAbove(rows: Cells[], header: number, file: string): Cells[] {
  const filled = ({ cells }: Cells) => cells.filter((cell) => cell.trim()).length;
  const body = rows.slice(header + 1).map(({ cells }) => cells);
  const isNumeric = (column: number) => body.length > 0 && body.every((cells) => isInteger(cells[column]));
  const isMisfit = (cell: string, column: number) => isNumeric(column) && /\p{L}/u.test(cell);
  const isUsual = (cell: string, column: number) =>
    cell !== '' &&
    (body.some((cells) => cells[column] === cell) || (column === 0 && isNumeric(0) && isInteger(cell)));
  return rows.slice(0, header).filter((row, index) => {
    if (filled(row) > 1 && row.cells.some(isUsual)) return true;
    const isSetApart = rows[header].line - row.line > header - index || /^#|:$/.test(row.cells[0]);
    if (isSetApart || row.cells.some(isMisfit) || filled(row) < filled(rows[header])) return false;
    const message =
      `This row stands above the header, which is on line ${rows[header].line}, and could be data or a title. ` +
      'Move the header to the top, or remove the title.';
    throw new AcclimateError('FORMAT_UNCLEAR', message, { file, line: row.line });
  });
}

function columnOf(role: Role, header: string[], reading: Reading, place: Place): number {
  const given = givenName(role, reading);
  const index = given === undefined ? -1 : reading.named.find(role, header);
  if (role === 'label' && reading.ignoreLabels) return -1;
  if (index >= 0) return index;
  const names = header.map(plainName);
  const isOwn = names.includes('suggested') || names.includes('annotation_id');
  const lacks = `The header lacks the column that ${flagOf(role)} names`;
  const misspelled = () => new AcclimateError('INPUT_INVALID', `${lacks}. Check its spelling.`, place);
  // Another column might hold guesses.
  if (given !== undefined && role === 'label' && !isOwn) throw misspelled();
  const matching = (fits: (name: string) => boolean) => [...names.keys()].filter((at) => fits(names[at]));
  const isPrediction = (name: string) =>
    role === 'label' && reading.predicted === true && PREDICTED.test(name);
  // Label Studio's gold has the name of its control, which only the rows can tell.
  const tests = usualNames(role).slice(
    0,
    role === 'label' && names.includes('annotation_id') ? 1 : undefined,
  );
  const found = [isPrediction, ...tests].map(matching).find((columns) => columns.length > 0);
  if (found && found.length > 1 && role !== 'id') {
    const message =
      `Columns ${found.map((at) => at + 1).join(' and ')} could each hold the ${role}. ` +
      `Name one with ${flagOf(role)}.`;
    throw new AcclimateError('FORMAT_UNCLEAR', message, place);
  }
  if (!found && role === 'text' && !reading.predicted) {
    if (given !== undefined) throw misspelled();
    const message = `The header names no column "text". Name one with ${flagOf(role)}.`;
    throw new AcclimateError('INPUT_INVALID', message, place);
  }
  if (given !== undefined && !isOwn)
    reading.warn(`${String(place.file)}: ${lacks}, so the usual names were used.`);
  return found?.[0] ?? -1;
}

/** For each column, the key of a row that it fills, or '' if it is passed over. */
export function keysOf(header: string[], reading: Reading, place: Place): string[] {
  const [id, label, text] = (['id', 'label', 'text'] as const).map((role) =>
    columnOf(role, header, reading, place),
  );
  const names = header.map(plainName);
  const maybeGold = !reading.ignoreLabels && (label < 0 || names.includes('annotation_id'));
  const isOurs = names.includes('suggested') || names.includes('target_in_text');
  return names.map((name, column) => {
    if (column === text) return TOKEN_KEYS.includes(name) ? 'words' : 'text';
    if (column === label) return name === 'labels' && isOurs ? name : 'label';
    if (column === id) return 'id';
    if (OWN_COLUMNS.includes(name)) return name;
    return maybeGold && !TAKEN.includes(name) && !TOKEN_KEYS.includes(name) ? header[column].trim() : '';
  });
}
