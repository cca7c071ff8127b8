import type { Sequences } from '../pipeline/sequences.js';

/** What JavaScript knows of each sequence of a corpus, in 9 bytes. The columns have room beyond `count`. */
export class Lengths {
  count = 0;
  tokens = new Int32Array();
  units = new Int32Array();
  #continues = new Uint8Array();

  add({
    tokenCounts,
    unitCounts,
    continues,
  }: Pick<Sequences, 'tokenCounts' | 'unitCounts' | 'continues'>): void {
    const count = this.count + tokenCounts.length;
    if (count > this.tokens.length) {
      const grown = <Column extends Int32Array | Uint8Array>(
        old: Column,
        Column: new (length: number) => Column,
      ) => {
        const column = new Column(2 * count);
        column.set(old.subarray(0, this.count));
        return column;
      };
      this.tokens = grown(this.tokens, Int32Array);
      this.units = grown(this.units, Int32Array);
      this.#continues = grown(this.#continues, Uint8Array);
    }
    this.tokens.set(tokenCounts, this.count);
    this.units.set(unitCounts, this.count);
    this.#continues.set(continues, this.count);
    this.count = count;
  }

  /** Just past the last window of the sentence that starts with this sequence. */
  endOf(first: number): number {
    let end = first + 1;
    while (end < this.count && this.#continues[end] === 1) end++;
    return end;
  }

  tokensFrom(first: number, end: number): number {
    let total = 0;
    for (let sequence = first; sequence < end; sequence++) total += this.tokens[sequence];
    return total;
  }
}
