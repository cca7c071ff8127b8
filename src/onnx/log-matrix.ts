const { exp, log } = Math;

/** Under this, terms that underflowed could have mattered. */
const SMALLEST_SUM = 1e-250;

function highestOf(values: Float64Array): number {
  let highest = -Infinity;
  for (let index = 0; index < values.length; index++) if (values[index] > highest) highest = values[index];
  return highest;
}

/** values[i] + others[i] */
export function plus(values: Float64Array, others: Float64Array): Float64Array {
  const sums = values.slice();
  for (let index = 0; index < sums.length; index++) sums[index] += others[index];
  return sums;
}

export function logSumExp(values: Float64Array): number {
  const highest = highestOf(values);
  if (highest === -Infinity) return highest;
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += exp(values[index] - highest);
  return highest + log(sum);
}

/** A square matrix of scores, in which −∞ forbids a move. */
export class LogMatrix {
  /** For each `to`, the score of every `from`. */
  readonly columns: Float64Array[];
  /** exp(score − shift) */
  readonly #factors: Float64Array[];
  readonly #shift: number;

  constructor(size: number, scoreOf: (from: number, to: number) => number) {
    this.columns = Array.from({ length: size }, (_, to) =>
      Float64Array.from({ length: size }, (_, from) => scoreOf(from, to)),
    );
    this.#shift = Math.max(0, ...this.columns.map(highestOf));
    this.#factors = this.columns.map((column) => column.map((score) => exp(score - this.#shift)));
  }

  /** For each `to`: max over `from` of scores[from] + this[from, to]. */
  best(scores: Float64Array): Float64Array {
    return scores.map((_, to) => {
      const column = this.columns[to];
      let best = -Infinity;
      for (let from = 0; from < column.length; from++)
        if (scores[from] + column[from] > best) best = scores[from] + column[from];
      return best;
    });
  }

  /** The same with log Σ exp. It works on scaled probabilities, and in log space where they underflow. */
  total(scores: Float64Array): Float64Array {
    const highest = highestOf(scores);
    if (highest === -Infinity) return scores;
    const weights = scores.map((score) => exp(score - highest));
    return scores.map((_, to) => {
      const factors = this.#factors[to];
      let sum = 0;
      for (let from = 0; from < factors.length; from++) sum += weights[from] * factors[from];
      return sum > SMALLEST_SUM
        ? highest + this.#shift + log(sum)
        : logSumExp(plus(scores, this.columns[to]));
    });
  }
}
