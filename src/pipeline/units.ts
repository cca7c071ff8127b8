import type { Range } from '../text/document.js';
import type { UnitKind } from './sequences.js';

/** A token, with its range in the text and the number that the tokenizer gave to its word. */
export interface Piece extends Range {
  word: number;
}

export interface Unit extends Range {
  /** The piece that the head reads. */
  piece: number;
}

/** Punctuation, symbols and ideographs stand alone, as in BERT. SentencePiece's words end only at spaces. */
const STANDS_ALONE = String.raw`[\p{P}\p{S}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]`;
const WORD_EDGE = new RegExp(`(?<=\\s|${STANDS_ALONE})|(?=${STANDS_ALONE})`, 'uy');
/** What belongs to the character before it: accents, emoji modifiers, the rest of a Korean syllable, and what is joined. */
const ATTACHED = /(?:[\p{M}\p{Emoji_Modifier}\u1160-\u11FF\uFF9E\uFF9F]|\u200D\P{White_Space}?)+/uy;
const AFTER_ACCENT = /(?<=\p{L}\p{M}{1,4})\p{L}/uy;

function matchEnd(pattern: RegExp, text: string, index: number): number | undefined {
  pattern.lastIndex = index;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

/** Most characters are plain ones, for which no pattern need run. */
const isPlain = (text: string, index: number) => text.charCodeAt(index) > 32 && text.charCodeAt(index) < 128;
const isSpace = (text: string, index: number) => !isPlain(text, index) && /\s/.test(text[index]);

/** Without the white space around it, and with what is attached to its end. Undefined if it is blank. */
function visibleRange(text: string, { start, end }: Range): Range | undefined {
  while (start < end && isSpace(text, start)) start++;
  while (start < end && isSpace(text, end - 1)) end--;
  if (start >= end) return undefined;
  return { start, end: text.charCodeAt(end) < 128 ? end : (matchEnd(ATTACHED, text, end) ?? end) };
}

/**
 * Groups pieces into units. White space is never a unit, and pieces of one character share one. `words`, where
 * the input fixes them, replace the tokenizer's own.
 */
export function findUnits(text: string, pieces: Piece[], kind: UnitKind, words?: Range[]): Unit[] {
  const units: Unit[] = [];
  let givenWord = 0;
  pieces.forEach((piece, index) => {
    const last = units.at(-1);
    if (last && piece.end <= last.end) return;
    const range = visibleRange(text, piece);
    if (!range) return;
    const before = index > 0 ? pieces[index - 1] : undefined;
    const sameWord = before?.word === piece.word;
    let joins = last !== undefined && range.start < last.end;
    if (kind === 'words' && words) {
      while (givenWord < words.length - 1 && words[givenWord].end <= range.start) givenWord++;
      range.start = Math.max(last?.end ?? 0, Math.min(range.start, words[givenWord].start));
      range.end = Math.max(range.end, words[givenWord].end);
    } else if (kind === 'words' && last) {
      joins ||= sameWord && matchEnd(WORD_EDGE, text, range.start) === undefined;
      joins ||= range.start === last.end && matchEnd(AFTER_ACCENT, text, range.start) !== undefined;
    }
    if (last && joins) {
      last.end = Math.max(last.end, range.end);
    } else {
      // Where a word's leading space is a piece of its own, that piece carried the word's label in training.
      const led = kind === 'words' && sameWord && !visibleRange(text, before);
      units.push({ start: range.start, end: range.end, piece: led ? index - 1 : index });
    }
  });
  return units;
}
