// Fits of the top layer and the head alone. The layers below run once on each sentence, so such a fit takes seconds.
import type { EngineScope, Term } from '../../engine/index.js';
import { type ModelState, weightsOf, withWeights } from '../../model/state.js';
import { ALONE } from '../../team.js';
import type { Document, Predicted } from '../../text/document.js';
import type { Outputs } from '../../workspace/corpus.js';
import { FeatureBank } from '../../workspace/feature-bank.js';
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
  private constructor(
    private readonly run: Run,
    private readonly bank: FeatureBank,
    private readonly settings: FitSettings,
    private readonly terms: Term[],
  ) {}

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
    const megabytes = given.cacheFrozen ? given.cacheMegabytes : 0;
    const bank = await FeatureBank.open(
      { ...run.corpus.resources, scope, team: ALONE },
      source.reader,
      { depth, megabytes, precision: given.frozenPrecision ?? precision },
      (document) => document,
    );
    const { corpus } = bank;
    corpus.blocks.push(...(await bank.blocksOf(gold)));
    let outputs: Outputs | undefined;
    const own: Run = {
      ...run,
      corpus,
      stage: {
        name: stage.name,
        sequences: corpus.select(null).sequences,
        depth,
        precision,
        training: stage.training,
        advance: quietly,
      },
      sourceOutputs: async () => (outputs ??= await corpus.encode(scope, weightsOf(source), precision)),
      warn: quietly,
      decide: quietly,
    };
    return new QuickFitter(own, bank, { ...given, ...QUICK_FIT.settings, epochs: 1 }, await termsOf(own));
  }

  /** Goes on from `source` for about so many steps, in whole passes. `scope` frees the result. */
  async fit(scope: EngineScope, source: ModelState, documents: Document[], steps = QUICK_FIT.steps) {
    const sequences = this.bank.sequencesOf(documents);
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

  predict(state: ModelState, documents: Document[]): Promise<Predicted[]> {
    // The source's thresholds were chosen for its own scores, which gold moves.
    const own = state === this.run.source ? state : { ...state, thresholds: undefined };
    return this.bank.predict(own, documents, this.run.stage.precision);
  }
}
