// A short input costs little more than reading the weights once, so those that wait together run together. A long one
// runs beside them, and gives way to them.
import { abortable } from '../abort.js';
import { sum } from '../numbers.js';
import { type Backend, type Decoder, type Output, SMALL_BATCH_TOKENS } from './backend.js';
import type { Sequences } from './sequences.js';

/** From here, an input is long. */
const ALONE_TOKENS = SMALL_BATCH_TOKENS / 2;

interface WaitingCall {
  sequences: Sequences;
  decoder: Decoder;
  signal: AbortSignal | undefined;
  resolve(output: Output): void;
  reject(error: unknown): void;
}

function joinSequences(parts: Sequences[]): Sequences {
  const column = (name: keyof Sequences) => parts.flatMap((part) => [...part[name]]);
  return {
    tokens: Int32Array.from(column('tokens')),
    tokenCounts: Int32Array.from(column('tokenCounts')),
    unitRows: Int32Array.from(column('unitRows')),
    unitCounts: Int32Array.from(column('unitCounts')),
    continues: Uint8Array.from(column('continues')),
  };
}

/** Into parts of so many units. A classifier has one unit in each sequence. */
function splitOutput(output: Output, unitCounts: number[]): Output[] {
  const total = sum(unitCounts);
  let [end, entityEnd] = [0, 0];
  return unitCounts.map((count) => {
    const start = end;
    end += count;
    if (Array.isArray(output))
      return output.map((logits) =>
        logits.subarray(...[start, end].map((at) => (at * logits.length) / total)),
      );
    const entityStart = entityEnd;
    while (entityEnd < output.firsts.length && output.firsts[entityEnd] < end) entityEnd++;
    const rebased = (units: Int32Array) => units.subarray(entityStart, entityEnd).map((unit) => unit - start);
    return {
      firsts: rebased(output.firsts),
      lasts: rebased(output.lasts),
      types: output.types.subarray(entityStart, entityEnd),
      scores: output.scores.subarray(entityStart, entityEnd),
    };
  });
}

/** Runs one batch at a time: whatever came during the last. Nothing waits while the backend is idle. */
export class Batcher {
  readonly #waiting = new Set<WaitingCall>();
  #busy = false;

  constructor(private readonly backendFor: (signal: AbortSignal | undefined, givesWay: boolean) => Backend) {}

  /** For one caller, whose signal stops none of the others. */
  backend(signal: AbortSignal | undefined): Backend {
    return (sequences, decoder) => {
      if (sequences.tokens.length >= ALONE_TOKENS) return this.backendFor(signal, true)(sequences, decoder);
      let job: WaitingCall;
      const output = new Promise<Output>((resolve, reject) => {
        this.#waiting.add((job = { sequences, decoder, signal, resolve, reject }));
      });
      if (!this.#busy) void this.#drain();
      return abortable(output, signal).finally(() => this.#waiting.delete(job));
    };
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    while (this.#waiting.size > 0) await this.#run(this.#takeBatch());
    this.#busy = false;
  }

  /** The oldest job, and those after it that have its decoder and fit. */
  #takeBatch(): WaitingCall[] {
    const batch: WaitingCall[] = [];
    let tokens = 0;
    for (const job of this.#waiting) {
      if (batch.length > 0 && job.decoder !== batch[0].decoder) continue;
      if ((tokens += job.sequences.tokens.length) > SMALL_BATCH_TOKENS) break;
      this.#waiting.delete(job);
      batch.push(job);
    }
    return batch;
  }

  async #run(batch: WaitingCall[]): Promise<void> {
    const alone = batch.length === 1;
    const parts = batch.map(({ sequences }) => sequences);
    try {
      const backend = this.backendFor(alone ? batch[0].signal : undefined, false);
      const output = await backend(joinSequences(parts), batch[0].decoder);
      const unitCounts = parts.map(({ unitRows }) => unitRows.length);
      splitOutput(output, unitCounts).forEach((own, index) => batch[index].resolve(own));
    } catch (error) {
      if (alone) batch[0].reject(error);
      // One input's failure must not become its neighbours'.
      else for (const job of batch) await this.#run([job]);
    }
  }
}
