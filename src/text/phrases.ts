import type { Range } from './document.js';
import { HYPHENATION, INVISIBLE, UNSPACED, WRAP } from './patterns.js';
import { Rewritten } from './rewritten.js';
import type { Cuts } from './sentences.js';

/** A run of letters and digits, or any other one character. Scripts with no spaces go by the character. */
function wordsWith(unspaced: string): RegExp {
  const letter = `(?![${unspaced}])[\\p{L}\\p{N}]`;
  // An unbounded run would overflow the stack of the matcher.
  return new RegExp(`${letter}(?:${letter}|\\p{M}){0,99999}|\\S\\p{M}{0,99999}`, 'gu');
}

/** Lower case first, since the capital of "ß" is "SS" and that of "ẞ" is itself. Turkish has an "i" with and without a dot. */
export function folded(word: string): string {
  if (/^[!-~]*$/.test(word)) return word.toLowerCase();
  return word
    .normalize('NFKC')
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .replaceAll('i\u0307', 'i')
    .normalize('NFC')
    .replace(/[‘’]/, "'")
    .replace(/[“”]/, '"')
    .replace(/[\u2010-\u2013\u2212]/, '-');
}

const UNSEEN = new RegExp(`\\u00AD${WRAP}|[${INVISIBLE}]+`, 'g');
const BROKEN_WORD = new RegExp(`${HYPHENATION}(?<=[\\p{L}\\p{M}]${HYPHENATION})(?=\\p{L})`, 'gu');

/** A hyphen at a line's end may be the word's own or not, so such a text has two readings. */
function readingsOf(text: string): Rewritten[] {
  const seen = new Rewritten(text).replacing(UNSEEN, () => '');
  const joined = seen.replacing(BROKEN_WORD, () => '');
  return joined === seen ? [seen] : [seen, joined];
}

const MATCHING = {
  1: {
    word: wordsWith(String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`),
    keyOf: (word: string) => word.normalize('NFC').toLowerCase().replace('’', "'"),
    readingsOf: (text: string) => [new Rewritten(text)],
  },
  2: { word: wordsWith(UNSPACED), keyOf: folded, readingsOf },
};

type Match<Value> = Range & { value: Value };

/** Of a node: that of its longest proper suffix, and that of its longest suffix that is a phrase, or else the root. */
interface Links {
  fallback: number;
  longest: number;
}

const ROOT = 0;
const edgeOf = (node: number, key: string) => (node === ROOT ? key : `${node} ${key}`);

/**
 * Finds phrases as whole words, in any letter case and with any white space between their words. It is Aho and
 * Corasick's automaton, run from right to left, which gives the longest phrase that starts at each word.
 */
export class Phrases<Value> {
  readonly #matching: (typeof MATCHING)[Cuts];
  /** For each node, the word that leads to the next by number. Most have no other child, and so need no map. */
  readonly #onward: (string | undefined)[] = [undefined];
  readonly #branches = new Map<string, number>();
  readonly #values: (Value | undefined)[] = [undefined];
  readonly #depths = [0];
  /** Of the nodes that a text has reached. */
  readonly #links = new Map<number, Links>();

  constructor(cuts: Cuts = 2) {
    this.#matching = MATCHING[cuts];
  }

  /** Keeps and returns the value that the phrase already has, if any. */
  add(phrase: string, value: Value): Value {
    const { word, keyOf, readingsOf } = this.#matching;
    if (this.#links.size > 0) this.#links.clear();
    let node = ROOT;
    for (const each of readingsOf(phrase)[0].text.match(word)?.reverse() ?? []) {
      const key = keyOf(each);
      node = this.#childOf(node, key) ?? this.#addChild(node, key);
    }
    return (this.#values[node] ??= value);
  }

  /** From the left, the longest phrase at each word. They do not overlap. */
  *find(text: string): Generator<Match<Value>> {
    const matches = this.#matching.readingsOf(text).flatMap((reading) => this.#longestAtEachWord(reading));
    let reached = 0;
    for (const match of matches.sort((a, b) => a.start - b.start || b.end - a.end)) {
      if (match.start < reached) continue;
      reached = match.end;
      yield match;
    }
  }

  #childOf(node: number, key: string): number | undefined {
    return this.#onward[node] === key ? node + 1 : this.#branches.get(edgeOf(node, key));
  }

  #addChild(node: number, key: string): number {
    const child = this.#values.push(undefined) - 1;
    this.#depths.push(this.#depths[node] + 1);
    this.#onward.push(undefined);
    if (child === node + 1) this.#onward[node] = key;
    else this.#branches.set(edgeOf(node, key), child);
    return child;
  }

  #longestAtEachWord(reading: Rewritten): Match<Value>[] {
    const { word, keyOf } = this.#matching;
    const [starts, ends]: number[][] = [[], []];
    for (const { 0: found, index } of reading.text.matchAll(word)) {
      starts.push(index);
      ends.push(index + found.length);
    }
    const matches: Match<Value>[] = [];
    for (let at = starts.length - 1, node = ROOT; at >= 0; at--) {
      node = this.#step(node, keyOf(reading.text.slice(starts[at], ends[at])));
      const { longest } = this.#linksOf(node);
      const value = this.#values[longest];
      if (longest === ROOT || value === undefined) continue;
      const range = { start: starts[at], end: ends[at + this.#depths[longest] - 1] };
      matches.push({ ...reading.toOriginal(range), value });
    }
    return matches;
  }

  #linksOf(node: number): Links {
    return this.#links.get(node) ?? { fallback: ROOT, longest: ROOT };
  }

  /** The node after a word. Links are made as nodes are first reached, so a long list costs nothing until it matches. */
  #step(from: number, key: string): number {
    const unlinked: number[] = [];
    let next = ROOT;
    for (let node = from; ; node = this.#linksOf(node).fallback) {
      const child = this.#childOf(node, key);
      if (child !== undefined && this.#links.has(child)) next = child;
      else if (child !== undefined) unlinked.push(child);
      if (next !== ROOT || node === ROOT) break;
    }
    for (const node of unlinked.reverse()) {
      const longest = this.#values[node] === undefined ? this.#linksOf(next).longest : node;
      this.#links.set(node, { fallback: next, longest });
      next = node;
    }
    return next;
  }
}
