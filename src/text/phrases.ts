import type { Range } from './document.js';

/** A run of letters and digits, or any other one character. Scripts with no spaces go by the character. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
const WORD = new RegExp(`(?:(?![${UNSPACED}])[\\p{L}\\p{N}]\\p{M}*)+|\\S\\p{M}*`, 'gu');

const keyOf = (word: string) => word.normalize('NFC').toLowerCase().replace('’', "'");

interface Node<Value> {
  value?: Value;
  next: Map<string, Node<Value>>;
}

/** Finds phrases as whole words, in any letter case and with any white space between their words. */
export class Phrases<Value> {
  readonly #root: Node<Value> = { next: new Map() };

  /** Keeps and returns the value that the phrase already has, if any. */
  add(phrase: string, value: Value): Value {
    let node = this.#root;
    for (const [word] of phrase.matchAll(WORD)) {
      const next = node.next.get(keyOf(word)) ?? { next: new Map() };
      node.next.set(keyOf(word), next);
      node = next;
    }
    return (node.value ??= value);
  }

  /** From the left, the longest phrase at each word. They do not overlap. */
  *find(text: string): Generator<Range & { value: Value }> {
    const words = new RegExp(WORD);
    for (let first = words.exec(text); first; first = words.exec(text)) {
      let end = words.lastIndex;
      let value: Value | undefined;
      let node = this.#root.next.get(keyOf(first[0]));
      while (node) {
        if (node.value !== undefined) [end, value] = [words.lastIndex, node.value];
        const word = words.exec(text);
        node = word ? node.next.get(keyOf(word[0])) : undefined;
      }
      words.lastIndex = end;
      if (value !== undefined) yield { start: first.index, end, value };
    }
  }
}
