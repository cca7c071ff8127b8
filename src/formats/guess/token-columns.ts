// Where a token on each row has its word, its tag and its sentence.
import { invalid, unclear } from '../faults.js';
import { isTag } from '../gold/tokens.js';
import { preferring, share } from '../lists.js';
import { flagOf, indexOfName, plainName, PREDICTED } from '../names.js';
import type { Reading } from '../options.js';
import { parseTag } from '../tags.js';
import { columnsOf, hasWords, usualWidth } from './columns.js';
import { isTokenNumber } from './conll-dialect.js';

const WORD = /^(tokens?|words?|form)$/;
const TAG = /^((ner?|bio|iob|pos|gold|true)[_-]?)?(tags?|labels?)$|^(ner?|entity|bio|iob|gold)$/;
const SENTENCE = /^(sentence|sent)[_-]?(id|idx|no|num|number|#)?$/;

export function isTokenHeader(cells: string[], { textColumn, labelColumn }: Reading): boolean {
  const has = (given: string | undefined, ...usual: RegExp[]) =>
    indexOfName(cells, given) >= 0 || cells.some((cell) => usual.some((name) => name.test(plainName(cell))));
  const isNamed = has(textColumn, WORD, /^text$/) && has(labelColumn, TAG, SENTENCE, PREDICTED);
  return cells.length > 1 && isNamed && !cells.some(isTag);
}

const isBlank = (cell: string) => /^[-_]?$/.test(cell);
const isEntity = (cell: string) => !isBlank(cell) && cell !== '0' && parseTag(cell) !== undefined;

function holdsTags(cells: string[]): boolean {
  const isSure = (cell: string) => isTag(cell) || !parseTag(cell) || /^[BI](-|$)/i.test(cell);
  if (share(cells, (cell) => cell === 'O') >= 0.25) return true;
  return cells.some(isSure) && share(cells, (cell) => isSure(cell) || isBlank(cell)) > 0.5;
}

/** Whether a table has a token on each row, and not a text. */
export function holdsTokens(rows: string[][], reading: Reading): boolean {
  if (rows.length < 2) return false;
  const names = isTokenHeader(rows[0], reading) ? rows[0].map(plainName) : undefined;
  const columns = columnsOf(rows.slice(names ? 1 : 0), usualWidth(rows));
  const areWords = (cells: string[] = []) => share(cells, (cell) => /\s|^\[['"]/.test(cell)) < 0.2;
  const isTagged = columns.some((cells) => holdsTags(cells) && cells.includes('O'));
  const word = names?.findIndex((name) => WORD.test(name)) ?? -1;
  if (!names || word < 0) return isTagged && columns.length > 1 && columns.every(areWords);
  const sentences = columns[names.findIndex((name) => SENTENCE.test(name))] as string[] | undefined;
  const isGrouped = sentences !== undefined && share(sentences, (cell) => hasWords(cell, 3)) < 0.5;
  return areWords(columns[word]) && (isTagged || isGrouped);
}

const REMEDY = `Give the number of the gold's column with ${flagOf('label')}.`;

const isNumbered = (columns: string[][]) => columns.length > 2 && columns[0].every(isTokenNumber);

/** Of several columns of tags. conlleval has the gold and then the predictions, and GermEval two levels. */
function chooseLayer(among: number[], columns: string[][], reading: Reading, file: string): number {
  const [first, before, last] = [among[0], ...among.slice(-2)];
  const marked = [...columns[last].keys()].filter((row) => isEntity(columns[last][row]));
  const agrees = share(marked, (row) => columns[last][row] === columns[before][row]) > 0.5;
  const isNested = !agrees && marked.every((row) => isEntity(columns[first][row]));
  const typesOf = (column: number) => columns[column].filter(isEntity).map((tag) => parseTag(tag)?.type);
  const [earlier, later] = [new Set(typesOf(before)), typesOf(last)];
  const both = `Columns ${among.map((column) => column + 1).join(' and ')} each hold tags.`;
  const read = (column: number, what: string) => {
    if (marked.length > 0) reading.warn(`${file}: ${both} Column ${column + 1} was read as ${what}.`);
    return column;
  };
  const other = `; ${flagOf('label')} takes the number of another`;
  if (isNested && (isNumbered(columns) || !reading.predicted)) return read(first, `the outer level${other}`);
  if (reading.predicted) return read(last, 'the predictions, as conlleval does');
  if (agrees) return read(before, `the gold, as conlleval does${other}`);
  if (later.some((type) => earlier.has(type))) throw unclear(`${both} ${REMEDY}`, { file });
  return read(last, `the gold${other}`);
}

/** `tag` is absent where there is none, or it is not wanted. Where the cell of `sentence` changes, one starts. */
export function findTokenColumns(rows: string[][], reading: Reading, file: string) {
  const header = rows.length > 0 && isTokenHeader(rows[0], reading) ? rows[0] : undefined;
  const width = header?.length ?? usualWidth(rows);
  const columns = columnsOf(rows.slice(header ? 1 : 0), width);
  const all = [...columns.keys()];
  const names = all.map((column) => plainName(header?.[column] ?? ''));
  const named = (pattern: RegExp) => all.find((column) => pattern.test(names[column]));
  function given(role: 'text' | 'label', usual: RegExp): number | undefined {
    const name = reading[`${role}Column`] ?? '';
    // With no header, a usual name is as good as a number.
    if (!header && usual.test(plainName(name))) reading.named.find(role, [name]);
    return all[reading.named.find(role, names)];
  }

  const repeats =
    isNumbered(columns) &&
    columns[0].filter((cell, row) => cell === columns[0][row - 1]).length > rows.length / 2;
  const sentence = named(SENTENCE) ?? (repeats && !header ? 0 : undefined);
  const tagged = all.filter((column) => holdsTags(columns[column]));
  const startsWithTag = width > 1 && tagged.join() === '0' && share(columns[0], isTag) > 0.8;
  const word =
    given('text', WORD) ?? named(WORD) ?? named(/^text$/) ?? Number(isNumbered(columns) || startsWithTag);

  function findTag(): number | undefined {
    if (header && reading.labelColumn)
      throw invalid(`The header lacks the column that ${flagOf('label')} names.`, { file });
    const others = all.filter((column) => column !== word && column !== sentence);
    const last = others.findLast((column) => column > word);
    const among = preferring(
      others.filter((at) => tagged.includes(at) || (at === last && columns[at].includes('O'))),
      (column) => PREDICTED.test(names[column]) === (reading.predicted === true),
      (column) => TAG.test(names[column]),
      // CoNLL-2003 has phrase chunks before its entities, and other files a column of O in their place.
      (column) => !columns[column].some((tag) => /^[BI]-(NP|NC|VP)$/.test(tag)),
    ).filter((column, at, { length }) => at === length - 1 || columns[column].some(isEntity));
    if (among.length > 1) return chooseLayer(among, columns, reading, file);
    const column = among.at(0) ?? named(TAG) ?? last;
    if (column === undefined || columns[column].every(isBlank)) return undefined;
    // Words that were taken for tags would be learned, and shown in messages.
    const { size } = new Set(columns[column].filter((cell) => /\p{Ll}|\p{Lo}/u.test(cell)));
    if (among.length > 0 || TAG.test(names[column]) || size <= Math.min(200, rows.length / 2)) return column;
    throw unclear(`No column holds tags: column ${column + 1} looks like words. ${REMEDY}`, { file });
  }
  const wanted = reading.predicted ? undefined : given('label', TAG);
  return { header, width, word, sentence, tag: reading.ignoreLabels ? undefined : (wanted ?? findTag()) };
}
