import { pacer } from '../pace.js';
import { Random } from '../random.js';

/** All that decides a fit's batches. The number of ranks does not. */
export interface Schedule {
  sequences: Int32Array;
  seed: number;
  batchSize: number;
  epochs: number;
  fewestSteps: number;
  /** The last `count` of the sequences are the first of this `pool`, and each later pass has its next ones instead. */
  rotating?: { pool: Int32Array; count: number } | undefined;
}

/** On little data, an epoch goes over it so many times that the run has its fewest steps. */
export function passesOf({ sequences, batchSize, epochs, fewestSteps }: Omit<Schedule, 'seed'>): number {
  return Math.max(1, Math.ceil(fewestSteps / (epochs * Math.ceil(sequences.length / batchSize))));
}

const DRAWS_AT_A_TIME = 2 ** 14;

/** Each step's sequences, which last until the next pass's first are asked for. */
export async function* batchesOf(schedule: Schedule): AsyncGenerator<Int32Array> {
  const { sequences, seed, batchSize, epochs } = schedule;
  const random = new Random(seed);
  const order = new Int32Array(sequences.length);
  const pace = pacer();
  const { pool = [], count = 0 } = schedule.rotating ?? {};
  for (let pass = 0; pass < epochs * passesOf(schedule); pass++) {
    order.set(sequences);
    for (let at = 0; at < count; at++)
      order[order.length - count + at] = pool[(pass * count + at) % pool.length];
    for (let left = order.length; left > 0; left -= DRAWS_AT_A_TIME) {
      random.shuffleEnd(order.subarray(0, left), DRAWS_AT_A_TIME);
      await pace();
    }
    for (let first = 0; first < order.length; first += batchSize)
      yield order.subarray(first, first + batchSize);
  }
}
