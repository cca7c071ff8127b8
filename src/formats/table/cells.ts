import type { Place } from '../../errors.js';
import { parseJson } from '../json/jsonl.js';

// An apostrophe keeps a spreadsheet from taking a cell for a formula. A cell that has one gets another.
const FORMULA = /^['\s]*[=+\-@＝＋－＠]/;
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?$/;

export const guardCell = (cell: string) =>
  FORMULA.test(cell) && !NEGATIVE_NUMBER.test(cell) ? `'${cell}` : cell;

export const unguardCell = (cell: string) =>
  cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;

/** A list in a cell, as a tool or pandas writes it, or Label Studio's several choices. */
export const isListCell = (cell: string) =>
  /^(\[\s*(['"]|\{\s*['"]|[[(]\s*(\d+\s*,|['"\]])|(-?\d+(\.\d*)?|True|False|true|false)\s*[,\s\]]|\]$)|\(['"]|\{\s*['"])/.test(
    cell,
  ) && /[\])}]$/.test(cell);

const PYTHON_TOKEN = /(['"])((?:\\.|(?!\1)[^\\])*)\1?|np\.\w+\(([^()]*)\)|[-+.\w]+|\S/gs;
const JSON_WORDS = new Map([
  ['(', '['],
  [')', ']'],
  ['True', 'true'],
  ['False', 'false'],
  ['None', 'null'],
]);

/** From Python's way of printing a value, or NumPy's, which has no commas. */
function asJson(printed: string): string {
  let afterValue = false;
  return printed.replace(PYTHON_TOKEN, (token, _, inside?: string, scalar?: string) => {
    const word =
      inside === undefined
        ? scalar === undefined
          ? (JSON_WORDS.get(token) ?? token.replace(/\.$/, ''))
          : asJson(scalar)
        : `"${inside.replace(/\\.|"/gs, (found) => ({ "\\'": "'", '"': '\\"', '\\x': '\\u00' })[found] ?? found)}"`;
    const comma = afterValue && !/^[\]},:]$/.test(word) ? ',' : '';
    afterValue = !/^[[{,:]$/.test(word);
    return comma + word;
  });
}

export const listIn = (cell: string, place: Place) =>
  parseJson(asJson(cell), place, 'This list is neither JSON nor as Python prints it. Export it again.');

/** How a sheet says that no label holds. */
export const NO_LABEL = '(none)';
