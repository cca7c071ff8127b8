// Where a token on each row has its word, its tag and its sentence.
import { AcclimateError } from '../../errors.js';
import { isTag } from '../gold/tokens.js';
import { usualWidth } from '../lines/columns.js';
import { flagOf, indexOfName, plainName, PREDICTED } from '../names.js';
import { parseTag } from '../tags.js';
import type { ColumnOptions, Reading } from '../types.js';
import { isTokenNumber } from './conll-dialect.js';

const WORD = /^(tokens?|words?|form)$/;
const TAG = /^((ner?|bio|iob|pos|gold|true)[_-]?)?(tags?|labels?)$|^(ner?|entity|bio|iob|gold)$/;
const SENTENCE = /^(sentence|sent)[_-]?(id|idx|no|num|number|#)?$/;

export interface TokenColumns {
  header: string[] | undefined;
  width: number;
  word: number;
  /** Absent where the file has no tags, or they are not wanted. */
  tag: number | undefined;
  /** Where its cell changes, a sentence starts. */
  sentence: number | undefined;
}

export function isTokenHeader(cells: string[], { textColumn, labelColumn }: ColumnOptions): boolean {
  const names = cells.map(plainName);
  const hasWord =
    names.some((name) => WORD.test(name) || name === 'text') || indexOfName(cells, textColumn) >= 0;
  const hasOther = names.some((name) => TAG.test(name) || SENTENCE.test(name) || PREDICTED.test(name));
  return (
    cells.length > 1 && hasWord && (hasOther || indexOfName(cells, labelColumn) >= 0) && !cells.some(isTag)
  );
}

const share = (cells: string[], test: (cell: string) => unknown) => cells.filter(test).length / cells.length;
const isBlank = (cell: string) => /^[-_]?$/.test(cell);
const isEntity = (cell: string) => !isBlank(cell) && cell !== '0' && parseTag(cell) !== undefined;

function holdsTags(cells: string[]): boolean {
  const isSure = (cell: string) => isTag(cell) || !parseTag(cell) || /^[BI](-|$)/i.test(cell);
  const outside = share(cells, (cell) => cell === 'O');
  return (
    outside >= 0.25 || (cells.some(isSure) && share(cells, (cell) => isSure(cell) || isBlank(cell)) > 0.5)
  );
}

const columnsOf = (rows: string[][], width: number) =>
  Array.from({ length: width }, (_, column) => rows.map((row) => row.at(column)?.trim() ?? ''));

/** Whether a table has a token on each row, and not a text. */
export function holdsTokens(rows: string[][], options: ColumnOptions): boolean {
  if (rows.length < 2) return false;
  const names = isTokenHeader(rows[0], options) ? rows[0].map(plainName) : undefined;
  const columns = columnsOf(rows.slice(names ? 1 : 0), usualWidth(rows));
  const areWords = (cells: string[] = []) => share(cells, (cell) => /\s|^\[['"]/.test(cell)) < 0.2;
  const isTagged = columns.some((cells) => holdsTags(cells) && cells.includes('O'));
  const word = names?.findIndex((name) => WORD.test(name)) ?? -1;
  if (!names || word < 0) return isTagged && columns.length > 1 && columns.every(areWords);
  const sentences = columns[names.findIndex((name) => SENTENCE.test(name))] as string[] | undefined;
  const isGrouped = sentences !== undefined && share(sentences, (cell) => cell.split(' ').length > 2) < 0.5;
  return areWords(columns[word]) && (isTagged || isGrouped);
}

const preferring = (among: number[], test: (column: number) => boolean) =>
  among.some(test) ? among.filter(test) : among;

const unclear = (cause: string, file: string) =>
  new AcclimateError(
    'FORMAT_UNCLEAR',
    `${cause} Give the number of the gold's column with ${flagOf('label')}.`,
    { file },
  );

/** Of several columns of tags. conlleval has the gold and then the predictions, and GermEval two levels. */
function chooseLayer(
  among: number[],
  columns: string[][],
  isNumbered: boolean,
  reading: Reading,
  file: string,
) {
  const [first, before, last] = [among[0], ...among.slice(-2)];
  const marked = [...columns[last].keys()].filter((row) => isEntity(columns[last][row]));
  const agrees =
    marked.filter((row) => columns[last][row] === columns[before][row]).length > marked.length / 2;
  const isNested = !agrees && marked.every((row) => isEntity(columns[first][row]));
  const typesOf = (column: number) =>
    new Set(columns[column].filter(isEntity).map((tag) => parseTag(tag)?.type));
  const [earlier, later] = [typesOf(before), [...typesOf(last)]];
  const both = `Columns ${among.map((column) => column + 1).join(' and ')} each hold tags.`;
  const read = (column: number, what: string) => {
    if (marked.length > 0) reading.warn(`${file}: ${both} Column ${column + 1} was read as ${what}.`);
    return column;
  };
  const other = `; ${flagOf('label')} takes the number of another`;
  if (isNested && (isNumbered || !reading.predicted)) return read(first, `the outer level${other}`);
  if (reading.predicted) return read(last, 'the predictions, as conlleval does');
  if (agrees) return read(before, `the gold, as conlleval does${other}`);
  if (later.some((type) => earlier.has(type))) throw unclear(both, file);
  return read(last, `the gold${other}`);
}

export function findTokenColumns(rows: string[][], reading: Reading, file: string): TokenColumns {
  const header = rows.length > 0 && isTokenHeader(rows[0], reading) ? rows[0] : undefined;
  const width = header?.length ?? usualWidth(rows);
  const columns = columnsOf(rows.slice(header ? 1 : 0), width);
  const all = [...columns.keys()];
  const names = all.map((column) => plainName(header?.[column] ?? ''));
  const named = (pattern: RegExp) => all.find((column) => pattern.test(names[column]));
  const given = (role: 'text' | 'label') => all[reading.named.find(role, names)] as number | undefined;

  const isNumbered = width > 2 && columns[0].every(isTokenNumber);
  const repeats =
    isNumbered && columns[0].filter((cell, row) => cell === columns[0][row - 1]).length > rows.length / 2;
  const sentence = named(SENTENCE) ?? (repeats && !header ? 0 : undefined);
  const tagged = all.filter((column) => holdsTags(columns[column]));
  const startsLater = isNumbered || (width > 1 && tagged.join() === '0' && share(columns[0], isTag) > 0.8);
  const word = given('text') ?? named(WORD) ?? named(/^text$/) ?? Number(startsLater);
  // With no header, a usual name is as good as a number.
  for (const [role, usual] of [
    ['text', WORD],
    ['label', TAG],
  ] as const) {
    const name = reading[`${role}Column`];
    if (!header && name !== undefined && usual.test(plainName(name))) reading.named.find(role, [name]);
  }

  function findTag(): number | undefined {
    if (header && reading.labelColumn !== undefined)
      throw new AcclimateError(
        'INPUT_INVALID',
        `The header lacks the column that ${flagOf('label')} names.`,
        { file },
      );
    const others = all.filter((column) => column !== word && column !== sentence);
    const last = others.findLast((column) => column > word);
    let among = others.filter(
      (column) => tagged.includes(column) || (column === last && columns[column].includes('O')),
    );
    among = preferring(among, (column) => PREDICTED.test(names[column]) === (reading.predicted === true));
    among = preferring(among, (column) => TAG.test(names[column]));
    // CoNLL-2003 has phrase chunks before its entities, and other files a column of O in their place.
    among = preferring(among, (column) => !columns[column].some((tag) => /^[BI]-(NP|NC|VP)$/.test(tag)));
    among = among.filter((column) => column === among.at(-1) || columns[column].some(isEntity));
    if (among.length > 1) return chooseLayer(among, columns, isNumbered, reading, file);
    const column = among.at(0) ?? named(TAG) ?? last;
    if (column === undefined || columns[column].every(isBlank)) return undefined;
    // Words that were taken for tags would be learned, and shown in messages.
    const words = new Set(columns[column].filter((cell) => /\p{Ll}|\p{Lo}/u.test(cell)));
    if (among.length > 0 || TAG.test(names[column]) || words.size <= Math.min(200, rows.length / 2))
      return column;
    throw unclear(`No column holds tags: column ${column + 1} looks like words.`, file);
  }
  const wanted = reading.predicted ? undefined : given('label');
  return { header, width, word, sentence, tag: reading.ignoreLabels ? undefined : (wanted ?? findTag()) };
}
