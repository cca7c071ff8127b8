import { SMALL_BATCH_TOKENS } from '../pipeline/backend.js';
import type { Sequences } from '../pipeline/sequences.js';

/**
 * Widths are whole vectors, so that sums run in one order however much padding follows. In int8, a last bit that
 * differed could change a rounding.
 */
const WIDTH_STEP = 16;
/** Only attention pays for padding, and up to this width it pays little. */
const CHEAP_WIDTH = 64;

export interface Row {
  tokens: Int32Array;
  unitRows: Int32Array;
  /** Counted over all of the sequences. */
  firstUnit: number;
}

export interface PaddedBatch {
  rows: Row[];
  width: number;
  /** [rows, width] each. */
  ids: BigInt64Array;
  mask: BigInt64Array;
}

function rowsOf({ tokens, tokenCounts, unitRows, unitCounts }: Sequences): Row[] {
  let [token, unit] = [0, 0];
  return Array.from(tokenCounts, (count, sequence) => ({
    firstUnit: unit,
    tokens: tokens.subarray(token, (token += count)),
    unitRows: unitRows.subarray(unit, (unit += unitCounts[sequence])),
  }));
}

function pad(rows: Row[], width: number): PaddedBatch {
  const ids = new BigInt64Array(rows.length * width);
  const mask = new BigInt64Array(ids.length);
  rows.forEach(({ tokens }, row) => {
    ids.set(Array.from(tokens, BigInt), row * width);
    mask.fill(1n, row * width, row * width + tokens.length);
  });
  return { rows, width, ids, mask };
}

/** The sequences in batches of like lengths. */
export function* paddedBatches(sequences: Sequences): Generator<PaddedBatch> {
  const rows = rowsOf(sequences).sort((a, b) => b.tokens.length - a.tokens.length);
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    const width = Math.ceil(rows[start].tokens.length / WIDTH_STEP) * WIDTH_STEP;
    const shortest = width <= CHEAP_WIDTH ? 0 : width / 2;
    const last = Math.min(rows.length, start + Math.floor(SMALL_BATCH_TOKENS / width));
    while (end < last && rows[end].tokens.length >= shortest) end++;
    yield pad(rows.slice(start, end), width);
  }
}
