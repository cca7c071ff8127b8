// Which column holds what, by its name.
import { AcclimateError, type Place } from '../../errors.js';
import type { ColumnOptions, Reading } from '../types.js';

/** How far down a header may stand, under a title. */
export const HEADER_ROWS = 10;

export const ROLES = ['text', 'label', 'id'] as const;
type Role = (typeof ROLES)[number];

/** Besides each role's own name. */
export const OTHER_NAMES: Record<Role, RegExp> = {
  text: /^(texts|sentences?|reviews?|content|document|tweet|instance)$/,
  label: /^(labels|class|gold|category|sentiment|polarity|negated|negation)$/,
  id: /^(idx|index|guid)$/,
};
const PREDICTED = /^(prediction|predicted)$/;

/** Columns that keep their names: those of our own sheets, and of Label Studio's. */
export const OWN_COLUMNS = [
  'spans',
  'target_in_text',
  'suggested',
  'checked',
  'input_id',
  'annotation_id',
  'coverage',
];

/** Letter case, spaces and a byte-order mark make no difference to a name. */
export const plainName = (name: string) => name.trim().toLowerCase().normalize().replace(/\s+/g, '_');

export const givenName = (role: Role, options: ColumnOptions) => options[`${role}Column`];

/** The index of the name that is exactly this one, or else plainly so. */
export function indexOfName(names: readonly string[], wanted: string | undefined): number {
  if (wanted === undefined) return -1;
  return names.includes(wanted) ? names.indexOf(wanted) : names.map(plainName).indexOf(plainName(wanted));
}

/** How sure it is that these cells are a header. A name that the caller gave counts twice. */
function weightOf(cells: string[], options: ColumnOptions): number {
  const names = cells.map(plainName);
  const weights = ROLES.map((role): number => {
    if (indexOfName(cells, givenName(role, options)) >= 0) return 2;
    const fits = (name: string) =>
      name === role || OTHER_NAMES[role].test(name) || (role === 'label' && PREDICTED.test(name));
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

export const flagOf = (role: Role) => `--${role}-column (${role}Column)`;

function columnOf(role: Role, header: string[], reading: Reading, place: Place): number {
  const given = givenName(role, reading);
  const index = indexOfName(header, given);
  if (index >= 0) return index;
  const names = header.map(plainName);
  const isOwn = names.includes('suggested') || names.includes('annotation_id');
  const lacks = `The header lacks the column that ${flagOf(role)} names`;
  const misspelled = () => new AcclimateError('INPUT_INVALID', `${lacks}. Check its spelling.`, place);
  // Another column might hold guesses.
  if (given !== undefined && role === 'label' && !isOwn) throw misspelled();
  const matching = (fits: (name: string) => boolean) => [...names.keys()].filter((at) => fits(names[at]));
  const found = [
    matching((name) => role === 'label' && reading.predicted === true && PREDICTED.test(name)),
    matching((name) => name === role),
    matching((name) => OTHER_NAMES[role].test(name)),
  ].find((columns) => columns.length > 0);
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
  const keys = header.map(plainName).map((name) => (OWN_COLUMNS.includes(name) ? name : ''));
  for (const role of ['id', 'label', 'text'] as const) {
    const column = role === 'label' && reading.ignoreLabels ? -1 : columnOf(role, header, reading, place);
    if (column >= 0) keys[column] = role;
  }
  return keys;
}
