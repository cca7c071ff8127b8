// Which column holds what, by its name.
import { invalid, unclear } from '../faults.js';
import { flagOf, indexOfName, OWN_COLUMNS, plainName, PREDICTED, type Role, ROLES, USUAL } from '../names.js';
import type { Reading } from '../options.js';
import type { Cells } from '../table/csv.js';
import { isInteger } from './columns.js';

/** How far down a header may stand, under a title. */
export const HEADER_ROWS = 10;

/** These mean something else as keys of JSON. */
const TAKEN = /^(text|label|id|complete|answer|tokens|words)$/;

/** How sure it is that these cells are a header. A name that the caller gave counts twice. */
function weightOf(cells: string[], reading: Reading): number {
  const names = cells.map(plainName);
  const [text, label, id] = ROLES.map((role): number => {
    if (indexOfName(cells, reading[`${role}Column`]) >= 0) return 2;
    const patterns = role === 'label' ? [...USUAL.label, PREDICTED] : USUAL[role];
    return Number(names.some((name) => patterns.some((pattern) => pattern.test(name))));
  });
  // One such word may be a row's own label, or its text beside a number.
  const isDoubtful = cells.length > 1 && (text === 0 || names.some((name) => /^-?\d+$/.test(name)));
  return text + label + id === 1 && isDoubtful ? 0 : text + label + id;
}

/** `width` is that of most rows, which a header with only one known name must have too. */
export function findHeader(rows: string[][], reading: Reading, width = 0) {
  let best: { row: number; weight: number } | undefined;
  for (const [row, cells] of rows.slice(0, HEADER_ROWS).entries()) {
    const [weight, filled] = [weightOf(cells, reading), cells.filter(Boolean).length];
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
  const isUsual = (cell: string, at: number) =>
    cell !== '' &&
    (body.some((cells) => cells[at] === cell) || (at === 0 && isNumeric(0) && isInteger(cell)));
  return rows.slice(0, header).filter((row, index) => {
    if (filled(row) > 1 && row.cells.some(isUsual)) return true;
    const isSetApart = rows[header].line - row.line > header - index || /^#|:$/.test(row.cells[0]);
    if (isSetApart || row.cells.some(isMisfit) || filled(row) < filled(rows[header])) return false;
    const cause = `This row stands above the header, which is on line ${rows[header].line}, and could be data or a title.`;
    throw unclear(`${cause} Move the header to the top, or remove the title.`, { file, line: row.line });
  });
}

function columnOf(role: Role, header: string[], reading: Reading, file: string): number {
  const index = reading.named.find(role, header);
  if (role === 'label' && reading.ignoreLabels) return -1;
  if (index >= 0) return index;
  const [names, flag, isNamed] = [header.map(plainName), flagOf(role), Boolean(reading[`${role}Column`])];
  const isExport = names.includes('annotation_id');
  const isOwn = isExport || names.includes('suggested');
  // Label Studio's gold has the name of its control, which only the rows can tell.
  const usual = role === 'label' && isExport ? [/^label$/] : USUAL[role];
  const found = (role === 'label' && reading.predicted ? [PREDICTED, ...usual] : usual)
    .map((pattern) => [...names.keys()].filter((at) => pattern.test(names[at])))
    .find((columns) => columns.length > 0);
  const lacks = `The header lacks the column that ${flag} names`;
  const lacksText = !found && role === 'text' && !reading.predicted;
  // Another column than the named gold might hold guesses.
  if (isNamed && (lacksText || (role === 'label' && !isOwn)))
    throw invalid(`${lacks}. Check its spelling.`, { file });
  if (lacksText) throw invalid(`The header names no column "text". Name one with ${flag}.`, { file });
  if (found && found.length > 1 && role !== 'id') {
    const numbers = found.map((at) => at + 1).join(' and ');
    throw unclear(`Columns ${numbers} could each hold the ${role}. Name one with ${flag}.`, { file });
  }
  if (isNamed && !isOwn) reading.warn(`${file}: ${lacks}, so the usual names were used.`);
  return found?.[0] ?? -1;
}

/** For each column, the key of a row that it fills, or '' if it is passed over. */
export function keysOf(header: string[], reading: Reading, file: string): string[] {
  const [id, label, text] = ROLES.toReversed().map((role) => columnOf(role, header, reading, file));
  const names = header.map(plainName);
  const maybeGold = !reading.ignoreLabels && (label < 0 || names.includes('annotation_id'));
  const isOurs = names.includes('suggested') || names.includes('target_in_text');
  return names.map((name, column) => {
    if (column === text) return /^(tokens|words)$/.test(name) ? 'words' : 'text';
    if (column === label) return name === 'labels' && isOurs ? name : 'label';
    if (column === id) return 'id';
    if (OWN_COLUMNS.test(name)) return name;
    return maybeGold && !TAKEN.test(name) ? header[column].trim() : '';
  });
}
