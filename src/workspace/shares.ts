// Which rank has each sentence, for a whole run: it encodes it, caches it and trains on it.
//
// The batches are those of a lone process, and a step takes as long as its slowest rank. Their order is known
// beforehand, so each sentence goes to the rank that has the fewest tokens in the batches that it will be in.
// That is a descent on Σ load², over all batches and ranks.
import { pacer } from '../pace.js';
import { batchesOf, passesOf, type Schedule } from './batches.js';
import type { Lengths } from './lengths.js';

/** Later epochs are balanced only by chance. A planned one takes 4 bytes a sequence, while the plan is made. */
const MOST = { epochs: 64, entries: 2 ** 28 };
/** Each places every sentence again, given the others. */
const SWEEPS = 3;
/** Of more ranks than this, a sentence is offered to a few at a time. */
const MOST_OFFERS = 16;

interface Epoch {
  /** By sequence: its batch, counted from 1, or 0 if it is not trained on. */
  batches: Int32Array;
  /** [batch, rank], in tokens. */
  loads: Float64Array;
}

async function epochsOf(schedule: Schedule, count: number, ranks: number): Promise<Epoch[]> {
  const steps = Math.ceil(schedule.sequences.length / schedule.batchSize);
  const epochs: Epoch[] = [];
  let step = 0;
  for await (const batch of batchesOf(schedule)) {
    const index = step++ % steps;
    if (index === 0)
      epochs.push({ batches: new Int32Array(count), loads: new Float64Array((steps + 1) * ranks) });
    for (const sequence of batch) epochs[epochs.length - 1].batches[sequence] = index + 1;
  }
  return epochs;
}

/** For each sequence, its rank. The windows of a sentence stay together, since they are decoded as one. */
export async function shareOut(lengths: Lengths, schedules: Schedule[], ranks: number): Promise<Uint16Array> {
  const { count, tokens } = lengths;
  // The passes in which nothing is learned are like one more epoch, of one batch.
  const epochs: Epoch[] = [{ batches: new Int32Array(count), loads: new Float64Array(ranks) }];
  const each = Math.ceil(Math.min(MOST.epochs, MOST.entries / count) / schedules.length);
  for (const schedule of schedules) {
    const planned = Math.min(schedule.epochs * passesOf(schedule), each);
    epochs.push(...(await epochsOf({ ...schedule, epochs: planned, fewestSteps: 0 }, count, ranks)));
  }

  const owners = new Uint16Array(count);
  const add = (first: number, end: number, sign: number) => {
    for (let at = first; at < end; at++)
      for (const { batches, loads } of epochs) loads[batches[at] * ranks + owners[at]] += sign * tokens[at];
  };
  const costOn = (rank: number, first: number, end: number) => {
    let cost = 0;
    for (let at = first; at < end; at++)
      for (const { batches, loads } of epochs) cost += tokens[at] * loads[batches[at] * ranks + rank];
    return cost;
  };
  const pace = pacer();
  let offered = 0;
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (let first = 0, end = 0; first < count; first = end) {
      end = lengths.endOf(first);
      if (sweep > 0) add(first, end, -1);
      let [best, least] = [owners[first], costOn(owners[first], first, end)];
      for (let offers = Math.min(ranks, MOST_OFFERS); offers > 0; offers--) {
        const cost = costOn((offered = (offered + 1) % ranks), first, end);
        if (cost < least) [best, least] = [offered, cost];
      }
      owners.fill(best, first, end);
      add(first, end, 1);
      if (first % 256 === 0) await pace();
    }
  }
  return owners;
}
