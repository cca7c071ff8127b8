// More text of the user's kind, for the teacher to answer. It need not make sense: it shows what the teacher goes by.
import type { Reader } from '../pipeline/blocks.js';
import { segmentsOf } from '../pipeline/segments.js';
import type { Random } from '../random.js';
import type { Document, Range } from '../text/document.js';

const WORD = /\p{L}[\p{L}\p{M}]*|\p{N}+/gu;
/** The chance that a word is swapped for another of its shape. Names and numbers are what a student has seen least of. */
const SWAPS = { lower: 0.1, capital: 0.5, capitals: 0.4, number: 0.5 };
const CHANCE = { splice: 0.5, retarget: 0.7, vocabulary: 0.15 };
const LONGEST_TARGET = 3;

function shapeOf(word: string): keyof typeof SWAPS {
  if (/^\p{N}/u.test(word)) return 'number';
  return /^\p{Lu}{2}/u.test(word) ? 'capitals' : /^\p{Lu}/u.test(word) ? 'capital' : 'lower';
}

function add<Value>(lists: Map<string, Value[]>, key: string, value: Value): void {
  if (lists.get(key)?.push(value) === undefined) lists.set(key, [value]);
}

export class Augmenter {
  /** Each is cut in three where it has a target. */
  readonly #texts: string[][];
  readonly #byShape = new Map<string, string[]>();
  /** Where each word ends, as the rest of a text. */
  readonly #rests = new Map<string, [text: string, from: number][]>();

  /** `names` are capitalised words that the teacher knows, and that the text may lack. */
  constructor(
    documents: Document[],
    reader: Reader,
    private readonly names: string[],
    private readonly random: Random,
  ) {
    const [open, close] = reader.markers;
    this.#texts = documents.map((document) => {
      const [{ text, focus }] = reader.units
        ? [{ text: document.text, focus: undefined }]
        : segmentsOf(document, reader);
      if (!focus) return [text];
      const target = text.slice(focus.start + open.length, focus.end - close.length).trim();
      return [text.slice(0, focus.start), target, text.slice(focus.end)];
    });
    for (const text of this.#texts.map((parts) => parts.join(''))) {
      for (const { 0: word, index } of text.matchAll(WORD)) {
        add(this.#byShape, shapeOf(word), word);
        add(this.#rests, word, [text, index + word.length]);
      }
    }
  }

  #pick<Item>(items: readonly Item[]): Item {
    return items[this.random.below(items.length)];
  }

  #happens(chance: number): boolean {
    return this.random.fraction() < chance;
  }

  /** Up to one of its words, and then on as another text does after that word. */
  #spliced(text: string): string {
    const words = [...text.matchAll(WORD)];
    if (words.length === 0 || !this.#happens(CHANCE.splice)) return text;
    const { 0: word, index } = this.#pick(words);
    const [other, from] = this.#pick(this.#rests.get(word) ?? [[text, text.length]]);
    return text.slice(0, index + word.length) + other.slice(from);
  }

  #swapped(text: string): string {
    return text.replace(WORD, (word: string, index: number) => {
      const shape = shapeOf(word);
      if (!this.#happens(SWAPS[index === 0 ? 'lower' : shape])) return word;
      const isNew = shape === 'capital' && this.names.length > 0 && this.#happens(CHANCE.vocabulary);
      return this.#pick(isNew ? this.names : (this.#byShape.get(shape) ?? [word]));
    });
  }

  #someWords(text: string): Range {
    const words = [...text.matchAll(WORD)];
    if (words.length === 0) return { start: 0, end: text.length };
    const first = this.random.below(words.length);
    const last = words[Math.min(words.length - 1, first + this.random.below(LONGEST_TARGET))];
    return { start: words[first].index, end: last.index + last[0].length };
  }

  next(): Pick<Document, 'text' | 'target'> {
    const parts = this.#pick(this.#texts);
    if (parts.length === 1) return { text: this.#swapped(this.#spliced(parts[0])) };
    if (this.#happens(CHANCE.retarget)) {
      const text = this.#swapped(this.#spliced(parts.join('')));
      return { text, target: this.#someWords(text) };
    }
    const [before, after] = [parts[0], parts[2]].map((part) => this.#swapped(part));
    const target = this.#pick(this.#texts).at(1) ?? parts[1];
    return {
      text: before + target + after,
      target: { start: before.length, end: before.length + target.length },
    };
  }
}
