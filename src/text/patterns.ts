// Parts of regular expressions with the `u` flag, and two ways to run one.

/** The scripts, besides Chinese characters, that put no spaces between words. "ー" lengthens a kana. */
export const UNSPACED_LETTERS = String.raw`\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
export const UNSPACED = String.raw`\p{sc=Han}${UNSPACED_LETTERS}`;

/** Soft hyphens, zero-width spaces, marks of direction and word joiners. */
export const INVISIBLE = String.raw`\u00AD\u200B\u200E\u200F\u2060\uFEFF`;

/** One line end, with the indentation around it. */
export const WRAP = String.raw`[ \t]*(?:\r\n?|[\n\v\u2028])[ \t]*`;

/** What divides a word at a line's end. */
export const HYPHENATION = String.raw`[-\u2010\u00AD]${WRAP}`;

/** For a global or a sticky pattern. */
export function matchFrom(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

export const isAt = (sticky: RegExp, text: string, index: number) => matchFrom(sticky, text, index) !== null;
