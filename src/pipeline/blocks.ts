import { crc32 } from 'node:zlib';
import { ALONE, inRounds, type Team } from '../team.js';
import type { Document } from '../text/document.js';
import { type PlacedSegment, type Segmenting, segmentsOf } from './segments.js';
import type { Tokenized } from './sequences.js';
import type { TokenizerThread } from './tokenizer-thread.js';

/** About 3,000 tokens: enough for matrix products to run at full rate. */
const BLOCK_CHARACTERS = 12_000;
/** What a segment or a document costs besides its text, so that blocks of empty ones end too. */
const OVERHEAD_CHARACTERS = 8;

/** How a model reads text. */
export interface Reader extends Segmenting {
  tokenizer: TokenizerThread;
  maxTokens: number;
  /** It was trained on one spacing of Chinese, Japanese and Thai, which all text is given. */
  respaced?: boolean | undefined;
}

/** A document's segments in one block. A long document has a part in several. */
export interface Part {
  document: Document;
  segments: PlacedSegment[];
  last: boolean;
}

export interface TextBlock {
  parts: Part[];
  tokenized: Tokenized;
}

/** Among documents, ends the block so far. */
export const PAUSE = Symbol('pause');

type Paused = AsyncIterable<Document | typeof PAUSE> | Iterable<Document>;

/** Streams documents as blocks of whole segments. But for pauses, the text alone decides their ends. */
export async function* cutBlocks(documents: Paused, how: Segmenting): AsyncGenerator<Part[]> {
  const parts: Part[] = [];
  let size = 0;
  const flush = () => {
    size = 0;
    return parts.splice(0);
  };
  for await (const document of documents) {
    if (document === PAUSE) {
      if (parts.length > 0) yield flush();
      continue;
    }
    let segments: PlacedSegment[] = [];
    for (const segment of segmentsOf(document, how)) {
      if (size >= BLOCK_CHARACTERS) {
        parts.push({ document, segments, last: false });
        segments = [];
        yield flush();
      }
      segments.push(segment);
      size += segment.text.length + OVERHEAD_CHARACTERS;
    }
    parts.push({ document, segments, last: true });
    size += OVERHEAD_CHARACTERS;
    if (size >= BLOCK_CHARACTERS) yield flush();
  }
  if (parts.length > 0) yield flush();
}

const segmentsIn = (parts: Part[]) => parts.flatMap(({ segments }) => segments);

export function tokenize(parts: Part[], reader: Reader): Promise<Tokenized> {
  const { tokenizer, maxTokens, units, cuts, respaced } = reader;
  return tokenizer.tokenize({ segments: segmentsIn(parts), units, maxTokens, cuts, respaced });
}

/** What each rank made of its block of a round. It fails unless they have all read the same text. */
export async function pool<Made>(team: Team, round: Part[][], own: Made | undefined): Promise<Made[]> {
  const segments = team.size > 1 ? round.flatMap(segmentsIn) : [];
  const checksum = segments.reduce((sum, { text }) => crc32(text, sum), segments.length);
  return (await team.gather(`the text ${checksum}`, own)).slice(0, round.length) as Made[];
}

/** Every rank gets every block, and tokenises only its share of them. */
export async function* readBlocks(
  documents: Paused,
  reader: Reader,
  team = ALONE,
): AsyncGenerator<TextBlock> {
  for await (const round of inRounds(team, cutBlocks(documents, reader))) {
    const own = round.at(team.rank);
    const all = await pool(team, round, own && (await tokenize(own, reader)));
    for (const [index, parts] of round.entries()) yield { parts, tokenized: all[index] };
  }
}

/** The same blocks with other gold. A long document has many parts, and is changed only once. */
export function withDocuments<Own extends TextBlock>(
  blocks: Own[],
  change: (document: Document) => Document,
): Own[] {
  const changed = new Map<Document, Document>();
  const of = (document: Document) => {
    const own = changed.get(document) ?? change(document);
    changed.set(document, own);
    return own;
  };
  return blocks.map((block) => ({
    ...block,
    parts: block.parts.map((part) => ({ ...part, document: of(part.document) })),
  }));
}

export const documentsIn = (blocks: TextBlock[]) =>
  blocks.flatMap(({ parts }) => parts.flatMap(({ document, last }) => (last ? [document] : [])));
