// Finding ranges in a long text without looking at them all.
import type { Range } from './document.js';

/** How many of `length` items in order come before some point. */
export function countBefore(length: number, isBefore: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Hands out the ranges that touch each of a text's stretches, which are asked for from left to right. */
export class Sweep<Item extends Range> {
  /** Indices, of which the last starts first. */
  #waiting: number[] = [];
  #open: number[] = [];
  #reached = Infinity;

  constructor(private readonly items: readonly Item[]) {}

  /** In their given order. Going back starts the sweep again. */
  touching({ start, end }: Range): Item[] {
    const { items } = this;
    if (start < this.#reached) {
      this.#waiting = [...items.keys()].sort((a, b) => items[b].start - items[a].start);
      this.#open = [];
    }
    this.#reached = end;
    const waiting = this.#waiting;
    const begun = waiting.splice(countBefore(waiting.length, (at) => items[waiting[at]].start >= end));
    this.#open = [...this.#open, ...begun].filter((index) => items[index].end > start).sort((a, b) => a - b);
    return this.#open.map((index) => items[index]);
  }
}
