import { AcclimateError } from '../errors.js';
import type { Range } from '../text/document.js';
import { isComment, isDocumentStart, isHeader, splitColumns, tokenRows, usualWidth } from './conll-lines.js';
import { type Line, parseLines, readLines } from './decode.js';
import { LIMITS } from './limits.js';
import { EntityCollector, parseTag, type Tag } from './tags.js';
import type { Reading, Row } from './types.js';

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

class Sentence {
  text = '';
  readonly words: Range[] = [];
  readonly #entities = new EntityCollector();

  constructor(
    readonly file: string,
    readonly first: Token,
  ) {}

  add(word: string, tag: Tag | undefined): void {
    this.text += this.words.length === 0 ? word : ` ${word}`;
    const range = { start: this.text.length - word.length, end: this.text.length };
    this.#entities.add(range, tag);
    if (this.words.push(range) > LIMITS.sentenceTokens || this.text.length > LIMITS.documentBytes) {
      const message =
        `A sentence may have ${LIMITS.sentenceTokens} tokens and ${LIMITS.documentBytes} characters. ` +
        'Put a blank line between sentences.';
      throw new AcclimateError('LIMIT_EXCEEDED', message, { file: this.file, line: this.first.line });
    }
  }

  toRow(): Row {
    const { text, words, file, first } = this;
    const row: Row = { text, words, origin: { file, line: first.line, format: 'conll' } };
    return first.tag === undefined ? row : { ...row, spans: this.#entities.spans };
  }
}

/** A row for each sentence. */
export async function* readConll(file: string, { ignoreLabels, signal, warn }: Reading): AsyncGenerator<Row> {
  const tokens = parseLines(readLines(file, signal), (head) => tokenParser(head, file, ignoreLabels));
  let sentence: Sentence | undefined;
  let anyPrefixed = false;
  let unprefixedLine: number | undefined;
  for await (const token of tokens) {
    if (token === null) {
      if (sentence) yield sentence.toRow();
      sentence = undefined;
      continue;
    }
    const tag = token.tag === undefined ? undefined : parseTag(token.tag);
    if (tag?.prefixed) anyPrefixed = true;
    else if (tag) unprefixedLine ??= token.line;
    sentence ??= new Sentence(file, token);
    sentence.add(token.word, tag);
  }
  if (sentence) yield sentence.toRow();
  if (anyPrefixed && unprefixedLine !== undefined) {
    warn(
      `${file}:${unprefixedLine}: This tag has no prefix, unlike others in the file. ` +
        'Each such token was read as an entity of its own; check that the line is right.',
    );
  }
}
