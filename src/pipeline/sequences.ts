import type { Range } from '../text/document.js';

export const UNIT_KINDS = ['words', 'pieces'] as const;
/** What a tagger labels: each word, read at its first piece, or every piece. */
export type UnitKind = (typeof UNIT_KINDS)[number];

/** A tagger's sentence, or a classifier's whole input. Its ranges index its own text. */
export interface Segment {
  text: string;
  /** Where the input fixes the words. */
  words?: Range[] | undefined;
  /** What must stay in view if a classifier's input is too long. */
  focus?: Range | undefined;
}

/** What the encoder reads, in columns. A sequence is a segment, or a window of a long one. */
export interface Sequences {
  /** The ids of all sequences, end to end, each with its two special tokens. */
  tokens: Int32Array;
  tokenCounts: Int32Array;
  /** For each unit, the position in its sequence of the token that the head reads. */
  unitRows: Int32Array;
  unitCounts: Int32Array;
  /** 1 where a sequence's units go on from those of the one before. */
  continues: Uint8Array;
}

export interface Tokenized extends Sequences {
  /** For each segment. A tagger's segment with no units has no sequence. */
  sequenceCounts: Int32Array;
  /** For each unit of a tagger, its range in its segment's text. */
  unitStarts: Int32Array;
  unitEnds: Int32Array;
}
