// What a model reads: the text without the traces of how it was typeset and saved.
import { HYPHENATION, INVISIBLE, UNSPACED, UNSPACED_LETTERS, WRAP } from '../text/patterns.js';
import { type Edit, Rewritten } from '../text/rewritten.js';

const LIGATURE = String.raw`\uFB00-\uFB06`;
const ACCENT = String.raw`\u0300-\u036F\u3099\u309A`;
/** Most text has none of these, and is spared the rest. */
const TRACE = new RegExp(`[${ACCENT}${INVISIBLE}${LIGATURE}\\r\\n\\v\\u2028]`);
const ASCII = /^[\t-~]*$/;

const LETTER = String.raw`[\p{L}\p{M}]`;
const INSIDE_WORD = new RegExp(
  `(?<=${LETTER})(?:\\u00AD${WRAP}|[${INVISIBLE}]{1,99})(?=\\p{L})|(?<=[${UNSPACED}])${WRAP}(?=[${UNSPACED}])`,
  'gu',
);
const SPELLED_OTHERWISE = new RegExp(`[${LIGATURE}]|\\p{L}[${ACCENT}]{1,8}`, 'gu');
const composed = (found: string) => found.normalize(found.length === 1 ? 'NFKC' : 'NFC');
const BROKEN_WORD = new RegExp(
  `${HYPHENATION}(?<=(${LETTER}{1,40})${HYPHENATION})(?=(${LETTER}{1,40}))`,
  'gu',
);
const LINE_END = new RegExp(`(?<![ \\t])${WRAP}`, 'g');

export type CountPieces = (words: string[]) => Promise<number[]>;

/**
 * Closes each word that a line's end broke. The hyphen stays where it seems the word's own: before a capital, as in
 * "Baden-Württemberg", or where the vocabulary knows what follows as a word and gains nothing by joining, as in
 * "Paris-based".
 */
async function joinings(text: string, countPieces: CountPieces): Promise<Edit[]> {
  const breaks = [...text.matchAll(BROKEN_WORD)];
  if (breaks.length === 0) return [];
  const counts = await countPieces(breaks.flatMap(([, left, right]) => [left, right, left + right]));
  return breaks.map(({ 0: found, 1: left, 2: right, index }, at) => {
    const [before, after, joined] = counts.slice(3 * at, 3 * at + 3);
    const stays =
      /\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}/u.test(left.slice(-2) + right[0]) || (after === 1 && joined > before);
    return { start: index + Number(stays), end: index + found.length, text: '' };
  });
}

/** A line end in a tagger's sentence is a wrap, so `unwrap` makes it a space. */
export async function mend(text: string, unwrap: boolean, countPieces: CountPieces): Promise<Rewritten> {
  const given = new Rewritten(text);
  if (!TRACE.test(text)) return given;
  const spelled = ASCII.test(text)
    ? given
    : given.replacing(INSIDE_WORD, () => '').replacing(SPELLED_OTHERWISE, composed);
  const joined = spelled.with(await joinings(spelled.text, countPieces));
  return unwrap ? joined.replacing(LINE_END, () => ' ') : joined;
}

export const HAS_UNSPACED = new RegExp(`[${UNSPACED}]`, 'u');
const BESIDE_UNSPACED = `[${UNSPACED}\\u3001-\\u303F\\uFF01-\\uFF65]`;
const NEEDLESS_SPACE = new RegExp(
  `(?<=${BESIDE_UNSPACED})\\s{1,99}|(?<!\\s)\\s{1,99}(?=${BESIDE_UNSPACED})`,
  'gu',
);
/** A run is bounded because Intl.Segmenter's time grows faster than its text. */
const RUN_OR_WORD = new RegExp(
  `([${UNSPACED_LETTERS}]{1,200}\\p{M}*)|[\\p{sc=Han}\\p{P}\\p{N}]\\p{M}*|[^\\s${UNSPACED}\\p{P}\\p{N}]+`,
  'gu',
);
let segmenter: Intl.Segmenter | undefined;

function* spacesBetweenWords(text: string): Generator<Edit> {
  segmenter ??= new Intl.Segmenter('en', { granularity: 'word' });
  for (const { 1: run, index } of text.matchAll(RUN_OR_WORD)) {
    for (const word of run ? segmenter.segment(run) : [{ index: 0 }]) {
      const start = index + word.index;
      if (/\S/.test(text.charAt(start - 1))) yield { start, end: start, text: ' ' };
    }
  }
}

/**
 * One spacing for Chinese, Japanese and Thai, whether they came spaced or not. It is none for a classifier. A tagger
 * needs them `apart`, lest a piece cross an entity's edge: each Chinese character, as in BERT, and each other word.
 */
export function respace(given: Rewritten, apart: boolean): Rewritten {
  const closed = given.replacing(NEEDLESS_SPACE, () => '');
  return apart ? closed.with(spacesBetweenWords(closed.text)) : closed;
}
