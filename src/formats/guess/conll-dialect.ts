// How the lines of a file of tokens divide into rows, told from its first lines.
import { isTag } from '../gold/tokens.js';
import { splitColumns, usualWidth } from './columns.js';

/** A line's tokens, each as its cells. No cells end a sentence. */
type Splitter = (line: string) => string[][];

export const isDocumentStart = (line: string) => /^\s*-DOCSTART-(\s|$)/i.test(line);
export const isWebAnno = (start: string) => /^\s*#FORMAT=WebAnno TSV 3/.test(start);
export const isTokenNumber = (cell: string) => /^\d+([-.]\d+)?$/.test(cell);

/** Only the usual metadata lines, since `#` is also a token. */
const isMetadata = (line: string) =>
  /^# ?[\w.-]+( \w+)? = |^# (newdoc|newpar)\b|^# id [\w-]*\d|^#(begin|end) document/.test(line);

/** A sentence on each line, as `word|tag` or `word|pos|tag` for spaCy, or `word/tag`. */
function inlineSplitter(lines: string[]): Splitter | undefined {
  const itemsOf = (line: string) => line.trim().split(/\s+/);
  const separator = ['|', '/'].find(
    (mark) =>
      lines.every((line) => line.includes(mark) && itemsOf(line).every((item) => item.includes(mark, 1))) &&
      lines.flatMap(itemsOf).some((item) => isTag(item.slice(item.lastIndexOf(mark) + 1))),
  );
  if (separator === undefined) return undefined;
  const width = usualWidth(lines.flatMap(itemsOf).map((item) => item.split(separator)));
  const ends = lines.some((line) => itemsOf(line).length > 1) ? [[]] : [];
  const cellsOf = (parts: string[]) => [parts.slice(0, 1 - width).join(separator), ...parts.slice(1 - width)];
  const rowOf = (parts: string[]) => (parts.length > width ? cellsOf(parts) : parts);
  return (line) => [...itemsOf(line).map((item) => rowOf(item.split(separator))), ...ends];
}

const tagInMisc = (cells: string[]) =>
  /(?:^|\|)(?:ner?|name|(?:ner?_?)?tag|label)=([^|]+)/i.exec(cells.at(9) ?? '')?.[1];

/** CoNLL-U keeps a tag in its last column. A token such as `1-2` stands for its words only if it has the tag. */
function conlluSplitter(rows: string[][]): (cells: string[]) => string[][] {
  const untagged = rows.some(tagInMisc) ? 'O' : '_';
  let coveredTo = 0;
  return (cells) => {
    const [first, last = 0] = cells[0].split('-').map(Number);
    const tag = tagInMisc(cells) ?? (isTag(cells.at(9)) ? cells[9] : undefined);
    const isCovered = first <= coveredTo;
    if (first >= coveredTo) coveredTo = last && tag ? last : 0;
    const isPassedOver = isCovered || !Number.isInteger(first) || (last > 0 && !tag);
    return isPassedOver ? [] : [cells.length === 10 ? cells.with(9, tag ?? untagged) : cells];
  };
}

function columnSplitter(lines: string[]): Splitter {
  const rows = lines.filter((line) => !/^#\s/.test(line)).map(splitColumns);
  // A tag may hold a space, and O does not.
  const outside = rows.filter((row) => row.length > 1 && row.at(-1) === 'O');
  const width = usualWidth(outside.length > rows.length / 10 ? outside : rows);
  const numbers = rows.filter(([first], at) => !first.startsWith('#') && (at > 0 || isTokenNumber(first)));
  const word = width > 2 && numbers.length > 0 && numbers.every(([first]) => isTokenNumber(first)) ? 1 : 0;
  const isTagged = rows.some((row) => row.some(isTag));
  const isConllu = word === 1 && width === 10 && rows.every((row) => /^_$|=/.test(row.at(9) ?? '_'));
  const finish = isConllu ? conlluSplitter(rows) : (cells: string[]) => [cells];
  return (line) => {
    const cells = splitColumns(line);
    const isComment = () => isTagged && /^#\s+\S/.test(line) && !cells.some(isTag) && cells.length !== width;
    if (line.startsWith('#') && (word === 1 || isComment())) return [];
    const extra = cells.length - width;
    if (extra <= 0 || line.trimEnd().includes('\t')) return finish(cells);
    // Spaces divide these columns, and the tag or else the token holds one.
    const endsInTag = isTag(cells.at(-1));
    if (width === 1) return [endsInTag ? cells : [line.trim()]];
    const at = isTag(cells[width - 1]) && cells[width - 1] !== 'O' && !endsInTag ? width - 1 : word;
    return finish(cells.toSpliced(at, extra + 1, cells.slice(at, at + extra + 1).join(' ')));
  };
}

export function findSplitter(head: string[]): Splitter {
  const lines = head.filter((line) => !isDocumentStart(line) && !isMetadata(line));
  const split = inlineSplitter(lines) ?? columnSplitter(lines);
  return (line) => (!line.trim() || isDocumentStart(line) ? [[]] : isMetadata(line) ? [] : split(line));
}

export const tokenRows = (head: string[]) => head.flatMap(findSplitter(head)).filter((row) => row.length > 0);
