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
    for (let last = result.length - 1; last > 0; last--) {
      const other = this.below(last + 1);
      [result[last], result[other]] = [result[other], result[last]];
    }
    return result;
  }
}
