import type { Place } from '../../errors.js';
import { parseJson } from '../jsonl.js';

// An apostrophe keeps a spreadsheet from taking a cell for a formula. A cell that has one gets another.
const FORMULA = /^['\s]*[=+\-@＝＋－＠]/;
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?$/;

export const guardCell = (cell: string) =>
  FORMULA.test(cell) && !NEGATIVE_NUMBER.test(cell) ? `'${cell}` : cell;

export const unguardCell = (cell: string) =>
  cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;

/** Spreadsheets and pandas respell a whole number as 1.0, 1E+00 or −1, and a missing value as NaN or #N/A. */
export function labelIn(cell: string): string | null {
  if (/^(|NaN|#N\/A|#[A-Z/0]+[!?])$/.test(cell)) return null;
  return /^(-?\d+)(\.0+)?(E\+?0+)?$/i.exec(cell.normalize('NFKC').replace('−', '-'))?.[1] ?? cell;
}

/** A list in a cell, as a tool or pandas writes it, or Label Studio's several choices. */
const LIST_START =
  /^(\[\s*(['"]|\{\s*['"]|[[(]\s*(\d+\s*,|['"\]])|(-?\d+(\.\d*)?|[Tt]rue|[Ff]alse)\s*[,\s\]]|\]$)|\(['"]|\{\s*['"])/;
export const isListCell = (cell: string) => LIST_START.test(cell) && /[\])}]$/.test(cell);

const PYTHON_TOKEN = /(['"])((?:\\.|(?!\1)[^\\])*)\1?|np\.\w+\(([^()]*)\)|[-+.\w]+|\S/gs;
const JSON_WORDS = new Map(
  Object.entries({ '(': '[', ')': ']', True: 'true', False: 'false', None: 'null' }),
);
const JSON_ESCAPES = new Map(Object.entries({ "\\'": "'", '"': '\\"', '\\x': '\\u00' }));

/** From Python's way of printing a value, or NumPy's, which has no commas. */
function asJson(printed: string): string {
  let afterValue = false;
  return printed.replace(PYTHON_TOKEN, (token, _, inside?: string, scalar?: string) => {
    let word = scalar === undefined ? (JSON_WORDS.get(token) ?? token.replace(/\.$/, '')) : asJson(scalar);
    if (inside !== undefined)
      word = `"${inside.replace(/\\.|"/gs, (mark) => JSON_ESCAPES.get(mark) ?? mark)}"`;
    const comma = afterValue && !/^[\]},:]$/.test(word) ? ',' : '';
    afterValue = !/^[[{,:]$/.test(word);
    return comma + word;
  });
}

export const listIn = (cell: string, place: Place) =>
  parseJson(asJson(cell), place, 'This list is neither JSON nor as Python prints it. Export it again.');

/** How a sheet says that no label holds. */
export const NO_LABEL = '(none)';
