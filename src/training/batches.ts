import { pacer } from '../formats/index.js';
import { Random } from '../random.js';

/** All that decides a fit's batches. The number of ranks does not. */
export interface Schedule {
  sequences: Int32Array;
  seed: number;
  batchSize: number;
  epochs: number;
}

const DRAWS_AT_A_TIME = 2 ** 14;

/** Each step's sequences, which last until the next epoch's first are asked for. */
export async function* batchesOf({
  sequences,
  seed,
  batchSize,
  epochs,
}: Schedule): AsyncGenerator<Int32Array> {
  const random = new Random(seed);
  const order = new Int32Array(sequences.length);
  const pace = pacer();
  for (let epoch = 0; epoch < epochs; epoch++) {
    order.set(sequences);
    for (let left = order.length; left > 0; left -= DRAWS_AT_A_TIME) {
      random.shuffleEnd(order.subarray(0, left), DRAWS_AT_A_TIME);
      await pace();
    }
    for (let first = 0; first < order.length; first += batchSize)
      yield order.subarray(first, first + batchSize);
  }
}
