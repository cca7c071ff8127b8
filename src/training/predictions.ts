import { decodeMembers, type Session } from '../engine/index.js';
import { type ModelState, namesOf } from '../model/state.js';
import { Assembler, type Predicted } from '../pipeline/outputs.js';
import type { Corpus, Outputs } from './corpus.js';

/** For a corpus that kept its text. `outputs` has those of each of the model's members. */
export async function predictionsOn(
  session: Session,
  state: ModelState,
  corpus: Corpus,
  outputs: Outputs[],
): Promise<Predicted[]> {
  const assembler = new Assembler(namesOf(state));
  const rows: Predicted[] = [];
  for (const [index, block] of corpus.blocks.entries()) {
    const logits = outputs.map((own) => own[index]);
    for (const row of assembler.add(block, await decodeMembers(session, state.network, logits, 'viterbi')))
      rows.push(row);
  }
  return rows;
}
