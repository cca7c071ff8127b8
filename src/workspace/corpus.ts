import {
  type EngineScope,
  type Handle,
  handleOf,
  INFERENCE_TOKENS,
  type Precision,
} from '../engine/index.js';
import { countFrom, sum } from '../numbers.js';
import { readBlocks, type Reader, type TextBlock } from '../pipeline/blocks.js';
import type { Tokenized } from '../pipeline/sequences.js';
import type { Advance } from '../progress.js';
import type { StoredBlock } from '../tasks/index.js';
import type { Team } from '../team.js';
import type { Document, Documents } from '../text/document.js';
import type { Schedule } from './batches.js';
import { Lengths } from './lengths.js';
import { shareOut } from './shares.js';

/** What a call's corpora live in, and who shares them. */
export interface Resources {
  scope: EngineScope;
  store: Handle<'store'>;
  team: Team;
}

/** Some of this rank's sentences: whole ones, and few enough to encode in one call. */
export interface Chunk extends Pick<Tokenized, 'sequenceCounts' | 'unitCounts'> {
  sequences: Int32Array;
  /** Of the whole corpus's tokens, how many are done with this chunk if the other ranks keep pace. */
  progress: number;
}

/** A model's logits on a corpus. Each rank has those of its own sentences. */
export type Outputs = Handle<'outputs'>;

export interface Caching {
  depth: number;
  megabytes: number;
  precision: Precision | undefined;
}

/** Tokenised text in the engine, with the output of the frozen stages on it. Every rank has all of the tokens. */
export class Corpus {
  /** The text itself, where it was asked for. */
  readonly blocks: StoredBlock[] = [];
  readonly lengths = new Lengths();
  readonly size = { documents: 0, sentences: 0, tokens: 0, units: 0, characters: 0 };
  /** Of a classifier's inputs: how many have a target, and the first that has none. */
  readonly targets: { count: number; firstMissing?: Pick<Document, 'id' | 'origin'> } = { count: 0 };
  #cache: { key: string; handle: Handle<'cache'> } | undefined;
  /** In a team: each sequence's rank. */
  #owners: Uint16Array | undefined;

  private constructor(
    readonly resources: Resources,
    readonly handle: Handle<'corpus'>,
  ) {}

  /** It keeps its text if that has at most `keptTokens`. */
  static async read(
    resources: Resources,
    documents: Documents,
    reader: Reader,
    { keptTokens = Infinity, advance }: { keptTokens?: number; advance?: Advance } = {},
  ): Promise<Corpus> {
    const { scope, store, team } = resources;
    const corpus = new Corpus(resources, await scope.make('createCorpus', { store }));
    for await (const block of readBlocks(documents, reader, team)) {
      const sequences = await corpus.append(block);
      if (corpus.size.tokens > keptTokens) corpus.blocks.length = 0;
      else corpus.blocks.push({ ...block, sequences });
      advance?.(block.tokenized.tokens.length);
    }
    await corpus.share([]);
    return corpus;
  }

  /** Gives the block's sequences. Earlier outputs lack them, and a team must `share` again. */
  async append(block: TextBlock): Promise<Int32Array> {
    await this.resources.scope.call('extendCorpus', { corpus: this.handle, sequences: block.tokenized });
    const sequences = countFrom(this.lengths.count, block.tokenized.tokenCounts.length);
    this.#add(block);
    return sequences;
  }

  /** Shares the sentences out anew, so that these fits' batches are balanced. Earlier outputs are then void. */
  async share(schedules: Schedule[]): Promise<void> {
    const { size } = this.resources.team;
    if (size > 1) this.#owners = await shareOut(this.lengths, schedules, size);
  }

  readonly owns = (sequence: number) => !this.#owners || this.#owners[sequence] === this.resources.team.rank;

  /** For the engine's commands that each rank gives for its own sequences. */
  get own(): { sequences: Int32Array; team: Handle<'team'> | undefined } {
    const sequences = new Int32Array(this.lengths.count);
    let count = 0;
    for (let sequence = 0; sequence < sequences.length; sequence++)
      if (this.owns(sequence)) sequences[count++] = sequence;
    return { sequences: sequences.subarray(0, count), team: handleOf(this.resources.team) };
  }

  *chunks(): Generator<Chunk> {
    const { lengths } = this;
    for (let first = 0; first < lengths.count;) {
      const [sequences, windows]: number[][] = [[], []];
      const start = first;
      for (let tokens = 0, end; first < lengths.count; first = end) {
        end = lengths.endOf(first);
        if (!this.owns(first)) continue;
        tokens += lengths.tokensFrom(first, end);
        if (tokens > INFERENCE_TOKENS && windows.length > 0) break;
        for (let sequence = first; sequence < end; sequence++) sequences.push(sequence);
        windows.push(end - first);
      }
      if (windows.length === 0) return;
      yield {
        sequences: Int32Array.from(sequences),
        sequenceCounts: Int32Array.from(windows),
        unitCounts: Int32Array.from(sequences, (sequence) => lengths.units[sequence]),
        progress: lengths.tokensFrom(start, first),
      };
    }
  }

  get cache(): Handle<'cache'> | undefined {
    return this.#cache?.handle;
  }

  /** From now on, every model that is run here must share the stages up to `depth`. The same call keeps the cache. */
  async useCache(caching: Caching): Promise<void> {
    const { scope, store } = this.resources;
    const key = JSON.stringify(caching);
    if (this.#cache?.key === key) return;
    if (this.#cache) await scope.free([this.#cache.handle]);
    this.#cache = undefined;
    const { depth, megabytes, precision } = caching;
    const handle = await scope.make('createCache', { depth, precision, store, bytes: megabytes * 2 ** 20 });
    this.#cache = { key, handle };
  }

  /** `owner` frees the result. */
  async encode(
    owner: EngineScope,
    model: Handle<'model'>,
    precision: Precision | undefined,
    advance?: Advance,
  ): Promise<Outputs> {
    // int8 serves only weights that are settled, as a copy's are. The copy shares them all.
    const settled = precision === 'int8' ? [await owner.make('copyModel', { model })] : [];
    const where = {
      model: settled.at(0) ?? model,
      precision,
      corpus: this.handle,
      cache: this.cache,
      mostTokens: INFERENCE_TOKENS,
    };
    const outputs = await owner.make('createOutputs', where);
    for (const { sequences, progress } of this.chunks()) {
      await owner.nested(async (scope) =>
        scope.call('keepLogits', {
          outputs,
          logits: await scope.make('encode', { ...where, sequences }),
        }),
      );
      advance?.(progress);
    }
    await owner.free(settled);
    return outputs;
  }

  /** Gives every rank the logits of every sentence. */
  async complete(outputs: Outputs): Promise<void> {
    const team = handleOf(this.resources.team);
    if (team) await this.resources.scope.call('completeOutputs', { outputs, team });
  }

  /** Of a corpus that kept its text. */
  *sequencesOf(documents: ReadonlySet<Document>): Generator<number> {
    for (const { parts, tokenized, sequences } of this.blocks) {
      let [segment, next] = [0, 0];
      for (const { document, segments } of parts) {
        const count = sum(tokenized.sequenceCounts.subarray(segment, (segment += segments.length)));
        if (documents.has(document)) yield* sequences.subarray(next, next + count);
        next += count;
      }
    }
  }

  /** The sentences of at most so many tokens, not counting the two special ones, and their sequences. */
  select(mostTokens: number | null): { sequences: Int32Array; sentences: number; tokens: number } {
    const { lengths } = this;
    const chosen = new Int32Array(lengths.count);
    let [count, sentences, tokens] = [0, 0, 0];
    for (let first = 0, end; first < lengths.count; first = end) {
      end = lengths.endOf(first);
      const length = lengths.tokensFrom(first, end);
      if (length - 2 * (end - first) > (mostTokens ?? Infinity)) continue;
      for (let sequence = first; sequence < end; sequence++) chosen[count++] = sequence;
      sentences++;
      tokens += length;
    }
    return { sequences: chosen.subarray(0, count), sentences, tokens };
  }

  #add({ parts, tokenized }: TextBlock): void {
    this.lengths.add(tokenized);
    this.size.sentences += tokenized.sequenceCounts.filter(Boolean).length;
    this.size.tokens += tokenized.tokens.length;
    this.size.units += tokenized.unitRows.length;
    for (const { document, segments, last } of parts) {
      this.size.documents += Number(last);
      this.size.characters += last ? document.text.length : 0;
      if (segments.at(0)?.focus) this.targets.count++;
      else this.targets.firstMissing ??= { id: document.id, origin: document.origin };
    }
  }
}
