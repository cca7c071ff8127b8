import { AcclimateError } from '../../errors.js';
import { isComment, isDocumentStart, isHeader, splitColumns, tokenRows, usualWidth } from '../lines/columns.js';
import { type Line, parseLines, readLines } from '../lines/decode.js';
import { Sentence } from '../gold/tokens.js';
import type { TextStream } from '../stream.js';
import { parseTag } from '../tags.js';
import type { Reading, Row } from '../types.js';

interface Token {
  word: string;
  line: number;
  /** Absent where the file has no tags, or they are not wanted. */
  tag?: string;
}

/** Whether the first column counts the tokens of each sentence. */
function isNumbered(rows: string[][]): boolean {
  const follows = ([first]: string[], index: number) =>
    first === '0' || first === '1' || (index > 0 && first === String(Number(rows[index - 1][0]) + 1));
  return rows.length > 1 && rows.every(follows);
}

/** The parser gives null for a line that ends a sentence. */
function tokenParser(head: string[], file: string, ignoreLabels: boolean) {
  const rows = tokenRows(head);
  const width = usualWidth(rows);
  const wordColumn = width > 2 && isNumbered(rows) ? 1 : 0;
  let first = true;
  return ({ text, line }: Line): Token | null | undefined => {
    if (!text.trim() || isDocumentStart(text)) return null;
    if (isComment(text)) return undefined;
    let cells = splitColumns(text);
    const header = first && isHeader(cells);
    first = false;
    if (header) return undefined;
    if (width === 1 && !text.trim().includes('\t')) {
      if (cells.length === 1 || cells[0] === ' ') return { word: text.trim(), line };
    } else if (cells.length > width && !text.trimEnd().includes('\t')) {
      // Spaces divide these columns, and the token holds one.
      const end = wordColumn + 1 + cells.length - width;
      cells = cells.toSpliced(wordColumn, end - wordColumn, cells.slice(wordColumn, end).join(' '));
    }
    if (ignoreLabels) return { word: cells.at(wordColumn) ?? cells[0], line };
    if (cells.length !== width) {
      const message =
        `This line has ${cells.length} column(s) where the others have ${width}. ` +
        'Each line needs its token first and its tag last, with a blank line between sentences.';
      throw new AcclimateError('INPUT_INVALID', message, { file, line });
    }
    return { word: cells[wordColumn], line, tag: cells[width - 1] };
  };
}

function toRow({ text, words, spans, place }: Sentence, tagged: boolean): Row {
  const row: Row = { text, words, origin: { ...place, format: 'conll' } };
  return tagged ? { ...row, spans } : row;
}

/** A row for each sentence. */
export async function* readConll(stream: TextStream, { ignoreLabels, warn }: Reading): AsyncGenerator<Row> {
  const { file } = stream;
  const tokens = parseLines(readLines(stream), (head) => tokenParser(head, file, ignoreLabels));
  let sentence: Sentence | undefined;
  let tagged = false;
  let anyPrefixed = false;
  let unprefixedLine: number | undefined;
  for await (const token of tokens) {
    if (token === null) {
      if (sentence) yield toRow(sentence, tagged);
      sentence = undefined;
      continue;
    }
    const tag = token.tag === undefined ? undefined : parseTag(token.tag);
    if (tag?.prefixed) anyPrefixed = true;
    else if (tag) unprefixedLine ??= token.line;
    sentence ??= new Sentence({ file, line: token.line });
    tagged = token.tag !== undefined;
    sentence.add(token.word, tag);
  }
  if (sentence) yield toRow(sentence, tagged);
  if (anyPrefixed && unprefixedLine !== undefined) {
    warn(
      `${file}:${unprefixedLine}: This tag has no prefix, unlike others in the file. ` +
        'Each such token was read as an entity of its own; check that the line is right.',
    );
  }
}
