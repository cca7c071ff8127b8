import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { mersenne } from 'pure-rand/generator/mersenne';

/** Seeded draws that are the same on every machine. */
export class Random {
  readonly #generator;

  constructor(seed: number) {
    this.#generator = mersenne(seed | 0);
  }

  /** From 0 to `count` − 1. */
  below(count: number): number {
    return uniformInt(this.#generator, 0, count - 1);
  }

  /** From 0 up to 1. */
  fraction(): number {
    return uniformFloat64(this.#generator);
  }

  shuffled(values: ArrayLike<number>): Int32Array {
    const result = Int32Array.from(values);
    this.shuffleEnd(result, result.length);
    return result;
  }

  /** Fisher and Yates, in place: draws the last `count` values. The rest can be shuffled later, to the same effect. */
  shuffleEnd(values: Int32Array, count: number): void {
    for (let last = values.length - 1; last > 0 && last >= values.length - count; last--) {
      const [other, value] = [this.below(last + 1), values[last]];
      values[last] = values[other];
      values[other] = value;
    }
  }
}
