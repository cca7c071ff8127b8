// A language model cannot count characters, so it quotes its phrases, and they are found in the text here.
import type { LabelledSpan, Range } from '../text/document.js';
import { UNSPACED } from '../text/patterns.js';
import { folded } from '../text/phrases.js';

export interface Quote {
  text: string;
  label: string;
}

/** With its marks, so that no match cuts an accent off or a surrogate pair in two. */
const CHARACTER = /\S\p{M}{0,99}/gu;
const OF_A_WORD = new RegExp(`^(?![${UNSPACED}])[\\p{L}\\p{N}]`, 'u');

const plain = (text: string) => (text.match(CHARACTER) ?? []).map(folded).join('');
const overlap = (a: Range, b: Range) => a.start < b.end && b.start < a.end;

/** Gives a phrase's places in any letter case and spacing: those of its own spelling, and then the others. */
function finderIn(text: string): (phrase: string) => Range[][] {
  const characters = [...text.matchAll(CHARACTER)];
  const [startingAt, endingAt] = [new Map<number, number>(), new Map<number, number>()];
  let haystack = '';
  for (const [index, [character]] of characters.entries()) {
    startingAt.set(haystack.length, index);
    haystack += folded(character);
    endingAt.set(haystack.length, index);
  }
  const endOf = (index: number) => characters[index].index + characters[index][0].length;
  const joinsNext = (index: number) =>
    index >= 0 &&
    characters.at(index + 1)?.index === endOf(index) &&
    [index, index + 1].every((at) => OF_A_WORD.test(characters[at][0]));
  return (phrase) => {
    const needle = plain(phrase);
    const [exact, alike, inWords]: Range[][] = [[], [], []];
    for (let at = needle ? haystack.indexOf(needle) : -1; at >= 0; at = haystack.indexOf(needle, at + 1)) {
      const [first, last] = [startingAt.get(at), endingAt.get(at + needle.length)];
      if (first === undefined || last === undefined) continue;
      const range = { start: characters[first].index, end: endOf(last) };
      const isExact = text.slice(range.start, range.end) === phrase.trim();
      if (!joinsNext(first - 1) && !joinsNext(last)) (isExact ? exact : alike).push(range);
      else if (isExact) inWords.push(range);
    }
    return exact.length + alike.length > 0 ? [exact, alike] : [inWords];
  };
}

/** For each quote its span, which overlaps no other, or undefined. One that is merely said again is left out. */
export function placeQuotes(text: string, quotes: readonly Quote[]): (LabelledSpan | undefined)[] {
  const find = finderIn(text);
  const places = quotes.map((quote) => find(quote.text));
  const isUnique = (index: number) => Number(places[index].flat().length === 1);
  // Those with less choice go first, so that "York" does not take the place of "New York".
  const order = [...quotes.keys()].sort(
    (a, b) => isUnique(b) - isUnique(a) || quotes[b].text.length - quotes[a].text.length,
  );
  const spans = quotes.map((): LabelledSpan | undefined => undefined);
  const repeats = new Set<number>();
  for (const index of order) {
    const { label } = quotes[index];
    const taken = spans.filter((span) => span !== undefined);
    const reached = spans.slice(0, index).findLast((span) => span)?.end ?? 0;
    const isFree = (range: Range) => !taken.some((span) => overlap(span, range));
    const isTakenAlike = ({ start, end }: Range) =>
      taken.some((span) => span.start === start && span.end === end && span.label === label);
    const free = places[index].map((ranges) => ranges.filter(isFree)).find(({ length }) => length > 0);
    if (free) spans[index] = { ...(free.find(({ start }) => start >= reached) ?? free[0]), label };
    else if (places[index].flat().some(isTakenAlike)) repeats.add(index);
  }
  return spans.filter((_, index) => !repeats.has(index));
}
