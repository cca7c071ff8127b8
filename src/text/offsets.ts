import { countBefore } from './ranges.js';

/** What an offset counts: JavaScript string indices, code points, or code points with CRLF as one. */
export type OffsetUnit = 'index' | 'codePoint' | 'anafora';

const TWO_INDEX_CHARACTERS = {
  codePoint: /[\uD800-\uDBFF][\uDC00-\uDFFF]/g,
  anafora: /[\uD800-\uDBFF][\uDC00-\uDFFF]|\r\n/g,
};

/** Converts between one text's JavaScript indices and its offsets in another unit. */
export class Offsets {
  /** The text's length in that unit. */
  readonly length: number;
  /** Where the characters that take two indices start. Most texts have none. */
  readonly #pairs: number[] = [];

  constructor(text: string, unit: OffsetUnit = 'codePoint') {
    if (unit !== 'index') {
      const pattern = TWO_INDEX_CHARACTERS[unit];
      while (pattern.test(text)) this.#pairs.push(pattern.lastIndex - 2);
    }
    this.length = text.length - this.#pairs.length;
  }

  toIndex(offset: number): number {
    if (this.#pairs.length === 0) return offset;
    return offset + this.#countPairs((index, earlier) => index - earlier < offset);
  }

  /** An index inside a character moves to that character's start or end. */
  fromIndex(index: number, side: 'start' | 'end' = 'start'): number {
    const limit = side === 'start' ? index : index - 1;
    return index - this.#countPairs((pair) => pair < limit);
  }

  #countPairs(isBefore: (index: number, earlier: number) => boolean): number {
    return countBefore(this.#pairs.length, (earlier) => isBefore(this.#pairs[earlier], earlier));
  }
}
