// A model's vocabulary is a record of the text that it learned from: a word splits into the fewest pieces in the
// letter case that it usually had there. "boris" becomes "Boris", "bbc" "BBC", and "NEED" "need".
import type { Reader } from '../../pipeline/blocks.js';
import { HYPHENATION, INVISIBLE } from '../../text/patterns.js';

/** The second half of a word that a line's end or a soft hyphen divides must not get a capital of its own. */
const WORD = {
  1: /\p{L}[\p{L}\p{M}]+/gu,
  2: new RegExp(`\\p{L}(?:[\\p{L}\\p{M}]|(?:${HYPHENATION}|[${INVISIBLE}])\\p{L})+`, 'gu'),
};
/** A rune, which no vocabulary that has an unknown token knows. */
const UNKNOWN_WORD = '\u16A0';
const WORDS_AT_ONCE = 2000;

/** The word first, so that it stays unless another case is strictly better. All have its length. */
function casesOf(word: string): string[] {
  const lower = word.toLowerCase();
  const cases = [word, lower, lower[0].toUpperCase() + lower.slice(1), word.toUpperCase()];
  return [...new Set(cases)].filter(({ length }) => length === word.length);
}

async function piecesOf(words: string[], { tokenizer, maxTokens, cuts }: Reader): Promise<Int32Array[]> {
  const { tokens, tokenCounts, sequenceCounts } = await tokenizer.tokenize({
    segments: words.map((word) => ({ text: ` ${word}` })),
    maxTokens,
    cuts,
  });
  let [sequence, token] = [0, 0];
  return Array.from(sequenceCounts, (windows) => {
    const first = token;
    for (; windows > 0; windows--) token += tokenCounts[sequence++];
    return tokens.subarray(first + 1, token - 1);
  });
}

/** The texts with each word in its usual case. Offsets do not change. */
export async function recase(texts: readonly string[], reader: Reader): Promise<string[]> {
  const [unknown] = await piecesOf([UNKNOWN_WORD], reader);
  const cost = (pieces: Int32Array) =>
    unknown.length === 1 && pieces.includes(unknown[0]) ? Infinity : pieces.length;
  const words = [...new Set(texts.flatMap((text) => text.match(WORD[reader.cuts]) ?? []))];
  const usual = new Map<string, string>();
  for (let first = 0; first < words.length; first += WORDS_AT_ONCE) {
    const offered = words.slice(first, first + WORDS_AT_ONCE).map(casesOf);
    const costs = (await piecesOf(offered.flat(), reader)).map(cost);
    let next = 0;
    for (const cases of offered) {
      const own = costs.slice(next, (next += cases.length));
      usual.set(cases[0], cases[own.indexOf(Math.min(...own))]);
    }
  }
  return texts.map((text) => text.replace(WORD[reader.cuts], (word) => usual.get(word) ?? word));
}
