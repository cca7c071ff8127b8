// An exported model in onnxruntime. Only runtime-process.ts imports this.
import { setImmediate } from 'node:timers/promises';
import { corrupt } from '../pretrained/faults.js';
import { AcclimateError, messageOf } from '../errors.js';
import type { Backend } from '../pipeline/backend.js';
import type { Sequences } from '../pipeline/sequences.js';
import { createDecode, type Tagging } from './decode.js';
import { memberOutputs } from './layout.js';
import { paddedBatches } from './padding.js';

export interface OnnxModel {
  /** Of the graph. */
  file: string;
  threads: number;
  labels: number;
  members: number;
  /** Absent for a classifier. */
  tagging: Tagging | undefined;
}

function importRuntime() {
  return import('onnxruntime-node').catch((error: unknown) => {
    const message =
      `An exported model needs onnxruntime-node, which did not load (${messageOf(error).split('\n')[0]}). ` +
      'Install it with: npm install --ignore-scripts onnxruntime-node';
    throw new AcclimateError('RUNTIME_UNAVAILABLE', message);
  });
}

export async function openSession({ file, threads, labels, members, tagging }: OnnxModel): Promise<Backend> {
  const { InferenceSession, Tensor } = await importRuntime();
  const session = await InferenceSession.create(file, {
    intraOpNumThreads: threads,
    // It would keep a plan for every shape of batch that it meets.
    enableMemPattern: false,
    // A waiting thread leaves its core to the host, and to other models that run at the same time.
    extra: { session: { intra_op: { allow_spinning: '0' } } },
  }).catch((error: unknown) => {
    throw corrupt(file, `onnxruntime cannot load this (${messageOf(error).split('\n')[0]}).`);
  });
  const names = memberOutputs(members);
  for (const name of names) {
    const output = session.outputMetadata.find((own) => own.name === name);
    if (!output?.isTensor || output.shape.length !== (tagging ? 3 : 2) || output.shape.at(-1) !== labels)
      throw corrupt(file, "The graph's outputs are not those that config.json and acclimate.json describe.");
  }

  /** Each member's, as [units, labels]. */
  async function logitsOf(sequences: Sequences): Promise<Float32Array[]> {
    const all = names.map(() => new Float32Array(sequences.unitRows.length * labels));
    let left = sequences.tokenCounts.length;
    for (const { rows, width, ids, mask } of paddedBatches(sequences)) {
      const tensor = (values: BigInt64Array) => new Tensor('int64', values, [rows.length, width]);
      const outputs = await session.run({ input_ids: tensor(ids), attention_mask: tensor(mask) }, names);
      for (const [member, name] of names.entries()) {
        const padded = outputs[name].data as Float32Array;
        for (const [row, { unitRows, firstUnit }] of rows.entries()) {
          unitRows.forEach((position, unit) => {
            const start = (tagging ? row * width + position : row) * labels;
            all[member].set(padded.subarray(start, start + labels), (firstUnit + unit) * labels);
          });
        }
      }
      // A short input that has come meanwhile goes next.
      if ((left -= rows.length) > 0) await setImmediate();
    }
    if (all.every((logits) => logits.every(Number.isFinite))) return all;
    const message = 'The model gave NaN or infinite scores, so its weights are damaged. Export it again.';
    throw new AcclimateError('NOT_FINITE', message, { file });
  }

  const decode = tagging && createDecode(tagging);
  return async (sequences, decoder) => {
    const logits = await logitsOf(sequences);
    return decode ? decode(sequences, logits, decoder) : logits;
  };
}
