import type { Document } from '../text/document.js';
import { type PlacedSegment, type Segmenting, segmentsOf } from './segments.js';
import type { Tokenized, UnitKind } from './sequences.js';
import type { TokenizerThread } from './tokenizer-thread.js';

/** About 3,000 tokens: enough for matrix products to run at full rate. */
const BLOCK_CHARACTERS = 12_000;
/** What a segment or a document costs besides its text, so that blocks of empty ones end too. */
const OVERHEAD_CHARACTERS = 8;

/** How a model reads text. */
export interface Reader extends Segmenting {
  tokenizer: TokenizerThread;
  maxTokens: number;
  /** Absent for a classifier. */
  units: UnitKind | undefined;
}

/** A document's segments in one block. A long document has a part in several. */
export interface Part {
  document: Document;
  segments: PlacedSegment[];
  last: boolean;
}

export interface Block {
  parts: Part[];
  tokenized: Tokenized;
}

/** Among documents, ends the block so far. */
export const PAUSE = Symbol('pause');

/** Streams documents as tokenised blocks of whole segments. But for pauses, the text alone decides their ends. */
export async function* readBlocks(
  documents: AsyncIterable<Document | typeof PAUSE> | Iterable<Document>,
  reader: Reader,
): AsyncGenerator<Block> {
  const { tokenizer, maxTokens, units } = reader;
  let parts: Part[] = [];
  let size = 0;
  const flush = async (): Promise<Block> => {
    const full = parts;
    parts = [];
    size = 0;
    const segments = full.flatMap((part) => part.segments);
    return { parts: full, tokenized: await tokenizer.tokenize({ segments, units, maxTokens }) };
  };
  for await (const document of documents) {
    if (document === PAUSE) {
      if (parts.length > 0) yield await flush();
      continue;
    }
    let segments: PlacedSegment[] = [];
    for (const segment of segmentsOf(document, reader)) {
      if (size >= BLOCK_CHARACTERS) {
        parts.push({ document, segments, last: false });
        segments = [];
        yield await flush();
      }
      segments.push(segment);
      size += segment.text.length + OVERHEAD_CHARACTERS;
    }
    parts.push({ document, segments, last: true });
    size += OVERHEAD_CHARACTERS;
    if (size >= BLOCK_CHARACTERS) yield await flush();
  }
  if (parts.length > 0) yield await flush();
}
