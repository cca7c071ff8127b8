import { decodeMembers, type EngineScope } from '../engine/index.js';
import type { ModelState } from '../model/state.js';
import type { Output } from '../pipeline/backend.js';
import type { Predicted } from '../text/document.js';
import type { Corpus, Outputs } from './corpus.js';

/** A model, and the logits of each of its members on a corpus. */
export interface Encoded {
  state: ModelState;
  outputs: Outputs[];
}

export function decodeOn(
  owner: EngineScope,
  { state, outputs }: Encoded,
  sequences: Int32Array,
): Promise<Output> {
  return owner.nested(async (scope) => {
    const logits = [];
    for (const own of outputs) logits.push(await scope.make('fetchLogits', { outputs: own, sequences }));
    return decodeMembers(scope, state.network, logits, 'viterbi');
  });
}

/** For a corpus that kept its text. Every rank gets every prediction. */
export async function predictionsOn(
  scope: EngineScope,
  corpus: Corpus,
  encoded: Encoded,
): Promise<Predicted[]> {
  for (const outputs of encoded.outputs) await corpus.complete(outputs);
  const assemble = encoded.state.task.assembler(encoded.state);
  const rows: Predicted[] = [];
  for (const block of corpus.blocks)
    for (const row of assemble(block, await decodeOn(scope, encoded, block.sequences))) rows.push(row);
  return rows;
}
