import type { Range } from './document.js';
import { lineEnds } from './layout.js';
import { isAt, matchFrom } from './patterns.js';

/**
 * The version of the rules for cutting text into sentences, tokens, windows and words. It is part of a checkpoint's
 * format, since one fits only the very sequences that it was made on.
 */
export type Cuts = 1 | 2;

export interface Sentence extends Range {
  /** Whether the text's layout divides it from the one before, and not only a mark or its length. */
  newLine: boolean;
}

/** Text with no sentence end is cut here, at white space, so that memory stays bounded. */
const LONGEST_SENTENCE = 20_000;

const ABBREVIATIONS = new Set(
  (
    'mr mrs ms messrs dr prof st mt ft jr sr rev gen gov sen rep adm lt col sgt capt inc co corp ltd bros dept ' +
    'vs cf al approx fig figs eq vol pp ca jan feb mar apr jun jul aug sep sept oct nov dec'
  ).split(' '),
);

const CLOSERS = String.raw`["'”’»)\]]*`;
const BLANK_LINE = String.raw`(?:\r\n|\r(?!\n)|\n)[^\S\r\n]*[\r\n]`;
/** The look-behind starts a match only at the first of a run of marks, which keeps the search linear. */
const endsAt = (spaced: string, unspaced: string) =>
  new RegExp(`(?<![${spaced}])[${spaced}]+${CLOSERS}(?=\\s|$)|[${unspaced}]+[」』”）]*|${BLANK_LINE}`, 'g');
const CANDIDATE = { 1: endsAt('.!?…।؟', '。！？'), 2: endsAt('.!?…।؟॥۔։።။។．', '。！？｡') };

/** Whether a full stop at `index` belongs to its word, as in "Dr.", "J.", "U.S." and "No. 5". */
function isAbbreviation(text: string, index: number): boolean {
  const word = /[\p{L}\p{N}.]*$/u.exec(text.slice(Math.max(0, index - 12), index))?.[0] ?? '';
  if (/^(\p{L}\.)+\p{L}$|^\p{Lu}$/u.test(word) || ABBREVIATIONS.has(word.toLowerCase())) return true;
  return /^nos?$/i.test(word) && /^\.\s+\d/.test(text.slice(index, index + 5));
}

/** What comes before a mark that may be part of a name or a date. */
const BEFORE_DOUBTFUL = new RegExp(
  [
    // "Yahoo! Inc."
    String.raw`\p{Lu}[\p{L}\p{N}]{0,30}(?=[!?])`,
    // "3. Oktober", but not "Jan. 5."
    String.raw`(?<!\p{L}\.\s{1,9})(?<![^\s(])\d{1,2}(?=\.)`,
    // Abbreviations in any language: "z. B.", "г. Москва", "Hr. Weiss" and "Blvd. East".
    String.raw`(?<![^\s(])(?:\p{Ll}|[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{1,4})(?=\.)`,
  ]
    .map((before) => `(?<=${before})`)
    .join('|'),
  'uy',
);
const BEFORE_LOWER_CASE = /.\s{1,99}\p{Ll}{1,40}(?![\p{L}\p{N}])/uy;
const CAPITALISED = /\P{L}{0,20}\p{Lu}/uy;

/** Of a mark in the sentence from `start`. To a tagger, two sentences in one cost little, and half a name is lost. */
function isDoubtful(text: string, start: number, index: number): boolean {
  // With nothing after it, a mark shows that its line is a sentence.
  if (index === text.length - 1) return false;
  if (isAt(BEFORE_DOUBTFUL, text, index)) return true;
  return isAt(BEFORE_LOWER_CASE, text, index) && isAt(CAPITALISED, text, start);
}

function* markEnds(text: string, cuts: Cuts): Generator<number, undefined> {
  let start = 0;
  // matchAll would copy the pattern for each line.
  for (let reached = 0, match; (match = matchFrom(CANDIDATE[cuts], text, reached));) {
    const { 0: marks, index } = match;
    reached = index + marks.length;
    if (marks === '.' && isAbbreviation(text, index)) continue;
    if (cuts === 2 && /^[.!?]$/.test(marks) && isDoubtful(text, start, index)) continue;
    yield (start = reached);
  }
}

const BETWEEN_PLAIN_WORDS = /^[^]*\s\p{Ll}+(?=\s\p{Ll})/u;

/** The best place to cut text that is too long: between words that are no name, and never inside a character. */
function cutPoint(text: string, start: number, cuts: Cuts): number {
  const earliest = start + LONGEST_SENTENCE / 2;
  const stretch = text.slice(earliest, start + LONGEST_SENTENCE);
  const plain = cuts === 2 && BETWEEN_PLAIN_WORDS.exec(stretch);
  if (plain) return earliest + plain[0].length;
  for (const separator of ['\n', ' ', '\t']) {
    if (stretch.includes(separator)) return earliest + stretch.lastIndexOf(separator);
  }
  return earliest + stretch.length - (/[\uD800-\uDBFF]$/.test(stretch) ? 1 : 0);
}

/**
 * Sentences end at closing punctuation and at line ends that are not wraps. Together they cover all but white space.
 * Under `cuts` 1 they end at every mark that is not a known abbreviation's, and of line ends only at blank lines.
 */
export function* splitSentences(text: string, cuts: Cuts = 2): Generator<Sentence> {
  let start = 0;
  for (const lineEnd of cuts === 2 ? lineEnds(text, (line) => markEnds(line, cuts)) : [text.length]) {
    const from = start;
    const marks = markEnds(text.slice(from, lineEnd), cuts);
    let newLine = true;
    while (start < lineEnd) {
      const boundary = from + (marks.next().value ?? lineEnd - from);
      while (start < boundary) {
        const end = boundary - start > LONGEST_SENTENCE ? cutPoint(text, start, cuts) : boundary;
        const piece = text.slice(start, end);
        const length = piece.trim().length;
        const first = end - piece.trimStart().length;
        if (length > 0) yield { start: first, end: first + length, newLine };
        newLine &&= length === 0;
        start = end;
      }
    }
  }
}
