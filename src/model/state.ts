import type { Checkpoint, Manifest } from '../checkpoint/index.js';
import { type Network, release } from '../engine/index.js';
import type { Reader } from '../pipeline/blocks.js';
import type { Rules } from '../pipeline/rules.js';
import type { Scheme } from '../pipeline/scheme.js';

/** All that a loaded model is. It owns its network's handles, and one share of its tokenizer. */
export interface ModelState {
  checkpoint: Checkpoint;
  reader: Reader;
  /** A classifier's is plain: a type for each label. */
  scheme: Scheme;
  network: Network;
  device: string;
  threads: number | undefined;
  rules: Rules | undefined;
  /** How the model was made. */
  origin: Pick<Manifest, 'source' | 'method' | 'settings' | 'seed'>;
}

/** What the model predicts: a tagger's entity types, or a classifier's labels. */
export function namesOf({ checkpoint, scheme }: ModelState): readonly string[] {
  return checkpoint.task === 'tagging' ? scheme.types : checkpoint.labels;
}

export async function freeState({ network, reader }: ModelState): Promise<void> {
  const handles = [network.scheme, ...network.members.map(({ model }) => model)];
  await Promise.all([release(handles, true), reader.tokenizer.release()]);
}
