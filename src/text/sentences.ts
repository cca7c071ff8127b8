import type { Range } from './document.js';

/** Text with no sentence end is cut here, at white space, so that memory stays bounded. */
const LONGEST_SENTENCE = 20_000;

const ABBREVIATIONS = new Set(
  (
    'mr mrs ms messrs dr prof st mt ft jr sr rev gen gov sen rep adm lt col sgt capt inc co corp ltd bros dept ' +
    'vs cf al approx fig figs eq vol pp ca jan feb mar apr jun jul aug sep sept oct nov dec'
  ).split(' '),
);

// The look-behind starts a match only at the first of a run of marks, which keeps the search linear.
const CANDIDATE =
  /(?<![.!?…।؟])[.!?…।؟]+["'”’»)\]]*(?=\s)|[。！？]+[」』”）]*|(?:\r\n|\r(?!\n)|\n)[^\S\r\n]*[\r\n]/g;

/** Whether a full stop at `index` belongs to its word, as in "Dr.", "J.", "U.S." and "No. 5". */
function isAbbreviation(text: string, index: number): boolean {
  const word = /[\p{L}\p{N}.]*$/u.exec(text.slice(Math.max(0, index - 12), index))?.[0] ?? '';
  if (/^(\p{L}\.)+\p{L}$|^\p{Lu}$/u.test(word) || ABBREVIATIONS.has(word.toLowerCase())) return true;
  return /^nos?$/i.test(word) && /^\.\s+\d/.test(text.slice(index, index + 5));
}

function* boundaries(text: string): Generator<number> {
  for (const match of text.matchAll(CANDIDATE)) {
    if (match[0] !== '.' || !isAbbreviation(text, match.index)) yield match.index + match[0].length;
  }
  yield text.length;
}

/** The best place to cut text that is too long: a line end, else a space, and never inside a character. */
function cutPoint(text: string, start: number): number {
  const earliest = start + LONGEST_SENTENCE / 2;
  const stretch = text.slice(earliest, start + LONGEST_SENTENCE);
  for (const separator of ['\n', ' ', '\t']) {
    if (stretch.includes(separator)) return earliest + stretch.lastIndexOf(separator);
  }
  return earliest + stretch.length - (/[\uD800-\uDBFF]$/.test(stretch) ? 1 : 0);
}

/** Sentences end at closing punctuation and at blank lines. Together they cover all but white space. */
export function* splitSentences(text: string): Generator<Range> {
  let start = 0;
  for (const boundary of boundaries(text)) {
    while (start < boundary) {
      const end = boundary - start > LONGEST_SENTENCE ? cutPoint(text, start) : boundary;
      const piece = text.slice(start, end);
      const length = piece.trim().length;
      const first = end - piece.trimStart().length;
      if (length > 0) yield { start: first, end: first + length };
      start = end;
    }
  }
}
