// Fits of the top layer and the head alone. The layers below run once on each sentence, so such a fit takes seconds.
import { decodeMembers, type EngineScope, INFERENCE_TOKENS, type Term } from '../../engine/index.js';
import { type ModelState, weightsOf, withWeights } from '../../model/state.js';
import { sum } from '../../numbers.js';
import { readBlocks } from '../../pipeline/blocks.js';
import { ALONE } from '../../team.js';
import type { Document, Predicted } from '../../text/document.js';
import { Corpus, type Outputs } from '../../workspace/corpus.js';
import { Loop } from '../loop.js';
import type { Run } from '../run.js';
import type { FitSettings } from '../settings.js';

/** Over the run's own settings. */
export const QUICK_FIT = {
  layers: 1,
  steps: 60,
  settings: {
    batchSize: 8,
    learningRate: 3e-4,
    headRate: 10,
    schedule: 'linear',
    warmup: 0.1,
    weightDecay: 0.01,
    clipNorm: 1,
    dropout: true,
    negligibleLoss: 0,
  },
} satisfies { layers: number; steps: number; settings: Partial<FitSettings> };

/** Makes what a fit on the gold of `run.corpus` minimises. */
export type GoldTerms = (run: Run) => Promise<Term[]>;

const quietly = () => undefined;

/** Some gold with its features. It is this rank's alone, writes no checkpoint and tells the user nothing. */
export class QuickFitter {
  readonly #sequences = new Map<Document, number[]>();

  private constructor(
    private readonly run: Run,
    private readonly settings: FitSettings,
    private readonly terms: Term[],
  ) {
    for (const { parts, tokenized, sequences } of run.corpus.blocks) {
      let [segment, next] = [0, 0];
      for (const { document, segments } of parts) {
        const count = sum(tokenized.sequenceCounts.subarray(segment, (segment += segments.length)));
        const own = sequences.subarray(next, (next += count));
        this.#sequences.set(document, [...(this.#sequences.get(document) ?? []), ...own]);
      }
    }
  }

  /** It lasts as long as `run.scope`, and serves `run.source` and the models that it fits from that. */
  static async open(
    run: Run,
    given: FitSettings,
    gold: Document[],
    termsOf: GoldTerms,
  ): Promise<QuickFitter> {
    const { scope, source, stage } = run;
    const { precision } = stage;
    const depth = Math.max(stage.depth, 1 + source.spec.architecture.layers - QUICK_FIT.layers);
    const corpus = await Corpus.read({ ...run.corpus.resources, scope, team: ALONE }, gold, source.reader);
    const megabytes = given.cacheFrozen ? given.cacheMegabytes : 0;
    await corpus.useCache({ depth, megabytes, precision: given.frozenPrecision ?? precision });
    let outputs: Outputs | undefined;
    const own: Run = {
      ...run,
      corpus,
      stage: {
        name: stage.name,
        sequences: corpus.select(null).sequences,
        depth,
        precision,
        advance: quietly,
      },
      sourceOutputs: async () => (outputs ??= await corpus.encode(scope, weightsOf(source), precision)),
      warn: quietly,
      decide: quietly,
    };
    return new QuickFitter(own, { ...given, ...QUICK_FIT.settings, epochs: 1 }, await termsOf(own));
  }

  #sequencesOf(documents: Document[]): Int32Array {
    return Int32Array.from(documents.flatMap((document) => this.#sequences.get(document) ?? []));
  }

  /** Goes on from `source` for about so many steps, in whole passes. `scope` frees the result. */
  async fit(scope: EngineScope, source: ModelState, documents: Document[], steps = QUICK_FIT.steps) {
    const sequences = this.#sequencesOf(documents);
    const batches = Math.ceil(sequences.length / this.settings.batchSize);
    const loop = await Loop.start(
      { ...this.run, scope, source, stage: { ...this.run.stage, sequences } },
      { ...this.settings, fewestSteps: batches * Math.round(steps / batches) },
      { terms: () => this.terms },
    );
    await loop.epoch(undefined);
    await scope.free([loop.trainer]);
    return withWeights(source, loop.student, source.network.temperature);
  }

  async predict(state: ModelState, documents: Document[]): Promise<Predicted[]> {
    const { corpus, stage } = this.run;
    const where = { corpus: corpus.handle, cache: corpus.cache, mostTokens: INFERENCE_TOKENS };
    const all = this.#sequencesOf(documents);
    // The source's thresholds were chosen for its own scores, which gold moves.
    const assemble = state.task.assembler(
      state === this.run.source ? state : { ...state, thresholds: undefined },
    );
    const rows: Predicted[] = [];
    let next = 0;
    for await (const block of readBlocks(documents, state.reader)) {
      const sequences = all.slice(next, (next += block.tokenized.tokenCounts.length));
      const output = await this.run.scope.nested(async (scope) => {
        const given = { ...where, model: weightsOf(state), precision: stage.precision, sequences };
        return decodeMembers(scope, state.network, [await scope.make('encode', given)], 'viterbi');
      });
      rows.push(...assemble(block, output));
    }
    return rows;
  }
}
