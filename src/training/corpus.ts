import { countFrom, type Handle, INFERENCE_TOKENS, type Precision, type Session } from '../engine/index.js';
import { type Block, readBlocks, type Reader } from '../pipeline/blocks.js';
import { sum, type Tokenized } from '../pipeline/sequences.js';
import type { Advance } from '../progress.js';
import type { Document } from '../text/document.js';

/** The sequences of one block: whole sentences, and few enough to encode in one call. */
export interface Chunk extends Pick<Tokenized, 'sequenceCounts' | 'unitCounts'> {
  sequences: Int32Array;
  tokens: number;
}

/** A model's logits on a corpus, chunk by chunk. */
export type Outputs = Handle<'logits'>[];

export interface Caching {
  depth: number;
  megabytes: number;
  precision: Precision | undefined;
}

/** Tokenised text in the engine, with the output of the frozen stages on it. */
export class Corpus {
  readonly chunks: Chunk[] = [];
  /** The text itself, chunk by chunk, where it was asked for. */
  readonly blocks: Block[] = [];
  /** For each sequence. */
  readonly tokenCounts: number[] = [];
  readonly size = { documents: 0, sentences: 0, tokens: 0, units: 0 };
  /** Of a classifier's inputs: how many have a target, and the first that has none. */
  readonly targets: { count: number; firstMissing?: Pick<Document, 'id' | 'origin'> } = { count: 0 };
  #cache: { key: string; handle: Handle<'cache'> } | undefined;

  private constructor(
    private readonly session: Session,
    readonly handle: Handle<'corpus'>,
  ) {}

  static async read(
    session: Session,
    documents: AsyncIterable<Document> | Iterable<Document>,
    reader: Reader,
    { keepText, advance }: { keepText: boolean; advance?: Advance },
  ): Promise<Corpus> {
    const corpus = new Corpus(session, await session.make('createCorpus', {}));
    for await (const block of readBlocks(documents, reader)) {
      await session.call('extendCorpus', { corpus: corpus.handle, sequences: block.tokenized });
      const { tokens } = corpus.#add(block);
      if (keepText) corpus.blocks.push(block);
      advance?.(tokens);
    }
    return corpus;
  }

  get cache(): Handle<'cache'> | undefined {
    return this.#cache?.handle;
  }

  /** From now on, every model that is run here must share the stages up to `depth`. The same call keeps the cache. */
  async useCache(caching: Caching | undefined): Promise<void> {
    const key = JSON.stringify(caching);
    if (this.#cache?.key === key) return;
    if (this.#cache) await this.session.free([this.#cache.handle]);
    this.#cache = undefined;
    if (!caching) return;
    const { depth, megabytes, precision } = caching;
    const handle = await this.session.make('createCache', { depth, precision, bytes: megabytes * 2 ** 20 });
    this.#cache = { key, handle };
  }

  /** `owner` frees the result. */
  async encode(
    owner: Session,
    model: Handle<'model'>,
    precision: Precision | undefined,
    advance?: Advance,
  ): Promise<Outputs> {
    const where = { model, precision, corpus: this.handle, cache: this.cache, mostTokens: INFERENCE_TOKENS };
    const outputs: Outputs = [];
    for (const { sequences, tokens } of this.chunks) {
      outputs.push(await owner.make('encode', { ...where, sequences }));
      advance?.(tokens);
    }
    return outputs;
  }

  /** The sentences of at most so many tokens, not counting the two special ones, and their sequences. */
  select(mostTokens: number | null): { sequences: Int32Array; sentences: number; tokens: number } {
    const chosen: number[] = [];
    let [next, sentences, tokens] = [0, 0, 0];
    for (const { sequenceCounts } of this.chunks) {
      for (const windows of sequenceCounts) {
        const first = next;
        const length = sum(this.tokenCounts.slice(first, (next += windows)));
        if (windows === 0 || length - 2 * windows > (mostTokens ?? Infinity)) continue;
        for (let sequence = first; sequence < next; sequence++) chosen.push(sequence);
        sentences++;
        tokens += length;
      }
    }
    return { sequences: Int32Array.from(chosen), sentences, tokens };
  }

  #add({ parts, tokenized }: Block): Chunk {
    const { sequenceCounts, unitCounts, tokenCounts } = tokenized;
    const sequences = countFrom(this.tokenCounts.length, tokenCounts.length);
    const chunk = { sequences, sequenceCounts, unitCounts, tokens: tokenized.tokens.length };
    this.chunks.push(chunk);
    for (const length of tokenCounts) this.tokenCounts.push(length);
    this.size.sentences += sequenceCounts.filter(Boolean).length;
    this.size.tokens += chunk.tokens;
    this.size.units += tokenized.unitRows.length;
    for (const { document, segments, last } of parts) {
      this.size.documents += Number(last);
      if (segments.at(0)?.focus) this.targets.count++;
      else this.targets.firstMissing ??= { id: document.id, origin: document.origin };
    }
    return chunk;
  }
}
