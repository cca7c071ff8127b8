// How much the model has doubted each word, from which to guess its doubt of a passage without running it.
import { type Candidate, noveltyOf } from '../tasks/index.js';

export class WordDoubts {
  readonly #latest = new Map<string, number>();
  /** For the least-squares slope of doubt on novelty. It starts at 1. */
  readonly #sums = { products: 1, squares: 1 };

  note(text: string, { doubts }: Candidate): void {
    for (const [word, novelty] of noveltyOf(text).doubts) {
      const doubt = doubts.get(word);
      if (doubt === undefined) continue;
      const earlier = this.#latest.get(word);
      this.#latest.set(word, (doubt + (earlier ?? doubt)) / 2);
      if (earlier !== undefined) continue;
      this.#sums.products += doubt * novelty;
      this.#sums.squares += novelty ** 2;
    }
  }

  /** A word that the model has not met is doubted as words of its look have been. */
  guess(text: string): Candidate {
    const candidate = noveltyOf(text);
    const slope = this.#sums.products / this.#sums.squares;
    for (const [word, novelty] of candidate.doubts)
      candidate.doubts.set(word, this.#latest.get(word) ?? slope * novelty);
    return candidate;
  }
}
