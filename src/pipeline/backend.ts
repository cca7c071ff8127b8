import type { Sequences } from './sequences.js';

export const DECODERS = ['viterbi', 'argmax'] as const;
export type Decoder = (typeof DECODERS)[number];

/** In order. Units are counted over all of the sequences, and an entity includes its first and last. */
export interface Entities {
  firsts: Int32Array;
  lasts: Int32Array;
  /** Indices into the scheme's types. */
  types: Int32Array;
  scores: Float64Array;
}

/** A tagger's entities, or the logits [sequences, labels] of each member of a classifier. */
export type Output = Entities | Float32Array[];

/** On a CPU: the most that a short input waits for, and enough for matrix products to run near their full rate. */
export const SMALL_BATCH_TOKENS = 768;

/** What runs a model. The pipeline knows no more of it than this. */
export type Backend = (sequences: Sequences, decoder: Decoder) => Promise<Output>;

/** What is known of the entities of some units, in columns. */
export interface Constraints {
  /** [sets, tags]: 1 for each tag in a set. */
  sets: Uint8Array;
  /** For each unit, the set that its tag is in, or -1 for any tag. */
  kinds: Int32Array;
  /** For each unit: 1 if it continues the entity of the unit before, 0 if it does not, -1 if either may hold. */
  joins: Int8Array;
}
