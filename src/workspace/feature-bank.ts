// Texts whose frozen features are kept, so that many fits and predictions run only the stages above those.
import {
  decodeMembers,
  type EngineScope,
  type Handle,
  INFERENCE_TOKENS,
  type Precision,
} from '../engine/index.js';
import { type ModelState, weightsOf } from '../model/state.js';
import { sum } from '../numbers.js';
import { readBlocks, type Reader } from '../pipeline/blocks.js';
import type { StoredBlock } from '../tasks/index.js';
import type { Document, Predicted } from '../text/document.js';
import { type Caching, Corpus, type Resources } from './corpus.js';

type OnLogits = (scope: EngineScope, block: StoredBlock, logits: Handle<'logits'>) => Promise<void>;

/** Its calls must not overlap. It is one rank's alone. */
export class FeatureBank {
  readonly #sequences = new Map<unknown, number[]>();

  private constructor(
    readonly corpus: Corpus,
    private readonly reader: Reader,
    /** The same for the same text. */
    private readonly keyOf: (document: Document) => unknown,
  ) {}

  static async open(resources: Resources, reader: Reader, caching: Caching, keyOf: FeatureBank['keyOf']) {
    const corpus = await Corpus.read(resources, [], reader);
    await corpus.useCache(caching);
    return new FeatureBank(corpus, reader, keyOf);
  }

  /** Of documents that it has. */
  sequencesOf(documents: readonly Document[]): Int32Array {
    return Int32Array.from(documents.flatMap((document) => this.#sequences.get(this.keyOf(document)) ?? []));
  }

  async #add(documents: Document[]): Promise<void> {
    const added = new Map<unknown, number[]>();
    for await (const block of readBlocks(documents, this.reader)) {
      const sequences = await this.corpus.append(block);
      let [segment, next] = [0, 0];
      for (const { document, segments } of block.parts) {
        const count = sum(block.tokenized.sequenceCounts.subarray(segment, (segment += segments.length)));
        const key = this.keyOf(document);
        added.set(key, [...(added.get(key) ?? []), ...sequences.subarray(next, (next += count))]);
      }
    }
    for (const [key, own] of added) this.#sequences.set(key, own);
  }

  /** It takes in those that it lacks. No text may be there twice. */
  async blocksOf(documents: Document[]): Promise<StoredBlock[]> {
    await this.#add(documents.filter((document) => !this.#sequences.has(this.keyOf(document))));
    const [all, blocks] = [this.sequencesOf(documents), [] as StoredBlock[]];
    let next = 0;
    for await (const block of readBlocks(documents, this.reader))
      blocks.push({ ...block, sequences: all.slice(next, (next += block.tokenized.tokenCounts.length)) });
    return blocks;
  }

  /** By a model that shares the frozen stages. */
  async predict(
    state: ModelState,
    documents: Document[],
    precision: Precision | undefined,
    onLogits?: OnLogits,
  ): Promise<Predicted[]> {
    const { handle: corpus, cache, resources } = this.corpus;
    const where = { corpus, cache, precision, model: weightsOf(state), mostTokens: INFERENCE_TOKENS };
    const [assemble, rows] = [state.task.assembler(state), [] as Predicted[]];
    for (const block of await this.blocksOf(documents)) {
      await resources.scope.nested(async (scope) => {
        const logits = await scope.make('encode', { ...where, sequences: block.sequences });
        rows.push(...assemble(block, await decodeMembers(scope, state.network, [logits], 'viterbi')));
        await onLogits?.(scope, block, logits);
      });
    }
    return rows;
  }
}
