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

/** What runs a model. The pipeline knows no more of it than this. */
export type Backend = (sequences: Sequences, decoder: Decoder) => Promise<Output>;
