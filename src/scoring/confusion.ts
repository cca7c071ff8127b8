import { type Counts, NONE } from './metrics.js';

/** Null is no span, or no prediction. */
export type Side = string | null;

const byName = ([a]: [Side, unknown], [b]: [Side, unknown]) =>
  a === null ? 1 : b === null || a < b ? -1 : 1;

/** Counts of (gold label, predicted label), from which every metric follows. */
export class Confusion {
  readonly #rows = new Map<Side, Map<Side, number>>();

  add(gold: Side, predicted: Side, count = 1): void {
    if (gold === null && predicted === null) return;
    const row = this.#rows.get(gold) ?? new Map<Side, number>();
    this.#rows.set(gold, row.set(predicted, (row.get(predicted) ?? 0) + count));
  }

  *cells(): Generator<[gold: Side, predicted: Side, count: number]> {
    for (const [gold, row] of this.#rows)
      for (const [predicted, count] of row) yield [gold, predicted, count];
  }

  copy(): Confusion {
    const copy = new Confusion();
    for (const cell of this.cells()) copy.add(...cell);
    return copy;
  }

  /** Sorted by label. */
  countsByLabel(): Map<string, Counts> {
    const labels = new Map<string, Counts>();
    const countsOf = (label: string) => {
      const counts = labels.get(label) ?? { gold: 0, predicted: 0, correct: 0 };
      labels.set(label, counts);
      return counts;
    };
    for (const [gold, predicted, count] of this.cells()) {
      if (gold !== null) countsOf(gold).gold += count;
      if (predicted !== null) countsOf(predicted).predicted += count;
      if (gold !== null && gold === predicted) countsOf(gold).correct += count;
    }
    return new Map([...labels].sort(byName));
  }

  /** Object.fromEntries makes own keys, so a label such as __proto__ is safe. */
  toRecord(): Record<string, Record<string, number>> {
    const record = <From, To>(map: Map<Side, From>, convert: (value: From) => To) =>
      Object.fromEntries([...map].sort(byName).map(([side, value]) => [side ?? NONE, convert(value)]));
    return record(this.#rows, (row) => record(row, (count) => count));
  }
}
