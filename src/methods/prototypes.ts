// BLCUFIGHT's negation system (Wang et al. 2021), section 2.1. The encoder is frozen. The inputs on which the head
// is most confident become prototypes of their classes, and every input takes the class that it is most like:
//   loss = (1 − a) · CE(the source's label) + a · CE(the prototypes' label),   a = tanh(10 t / T)
import { z } from 'zod';
import { type Handle, INFERENCE_TOKENS, type Term } from '../engine/index.js';
import { fit } from '../training/fit.js';
import type { Step } from '../training/objective.js';
import type { Diagnostics } from '../training/report.js';
import type { Method, Run } from '../training/run.js';
import { count, FIT_DEFAULTS, type FitSettings, fitShape, share } from '../training/settings.js';
import { shareTaught, softLabelTerm } from './terms.js';

export interface PrototypesSettings extends FitSettings {
  /** Reads only the target's sentence. The adapted model does so too. */
  targetSentence: boolean;
  /** Of an input, around its target. */
  maxTokens: number;
  /** Without the memory, the current head's own labels take its place. */
  memory: boolean;
  /** The share of each predicted class that the memory keeps. */
  memoryShare: number;
  /** The most prototypes in a class. */
  memorySize: number;
  /** In epochs, how often the memory is rebuilt. */
  memoryPeriod: number;
  /** Keeps a label only if its class's farthest prototype is nearer than the runner-up's nearest. */
  filter: boolean;
  sourceLoss: boolean;
}

async function consultMemory(run: Run, settings: PrototypesSettings, { student }: Step) {
  const { scope, corpus, source } = run;
  const { labels: names } = source.spec;
  const { own } = corpus;
  const { sizes, ...found } = await scope.nested(async (inner) =>
    inner.call('consultPrototypes', {
      ...{ ...own, model: student, cache: corpus.cache as Handle<'cache'>, mostTokens: INFERENCE_TOKENS },
      ...{ share: settings.memoryShare, most: settings.memorySize, filter: settings.filter },
      outputs: await corpus.encode(inner, student, undefined),
    }),
  );
  const classes = new Int32Array(corpus.lengths.count).fill(-1);
  own.sequences.forEach((sequence, index) => (classes[sequence] = found.classes[index]));
  const absent = names.filter((_, index) => sizes[index] === 0);
  if (absent.length > 0) {
    run.warn(
      `The model predicts ${absent.join(', ')} for no input, so there is no prototype of it and it cannot be learned. If it does occur, label some and use train.`,
    );
  }
  const { temperature } = source.network;
  const labels = await scope.make('createClassLabels', {
    model: student,
    corpus: corpus.handle,
    classes,
    temperature,
  });
  const labelledShare = await shareTaught(run, { labels });
  if (labelledShare === 0)
    run.warn('The filter kept no label, so the memory taught nothing. Set filter=false.');
  return {
    labels,
    report: { sizes: Object.fromEntries(names.map((name, index) => [name, sizes[index]])), labelledShare },
  };
}

export const prototypes: Method<PrototypesSettings> = {
  name: 'prototypes',
  tasks: ['classification'],
  schema: z.strictObject({
    targetSentence: z.boolean(),
    maxTokens: count.min(3),
    memory: z.boolean(),
    memoryShare: share,
    memorySize: count,
    memoryPeriod: z.number().positive(),
    filter: z.boolean(),
    sourceLoss: z.boolean(),
    ...fitShape,
    frozenLayers: z.literal('all'),
    freezeEmbeddings: z.literal(true),
    cacheFrozen: z.literal(true),
  }),
  defaults: {
    ...{ targetSentence: true, maxTokens: 128, sourceLoss: true },
    ...{ memory: true, memoryShare: 0.2, memorySize: 400, memoryPeriod: 1, filter: true },
    ...{ epochs: 2, learningRate: 5e-5, batchSize: 32, ...FIT_DEFAULTS, frozenLayers: 'all' },
  },
  paper: { ensemble: true, guard: false },
  // The paper does not give its five settings. These vary the seed, the learning rate and the memory.
  ensemble: [
    { seed: 40 },
    { seed: 41, learningRate: 3e-5 },
    { seed: 42, learningRate: 7e-5 },
    { seed: 43, memoryShare: 0.1 },
    { seed: 44, memoryShare: 0.3 },
  ],
  shared: ['targetSentence', 'maxTokens'],
  reading: ({ targetSentence, maxTokens }, source) => ({
    targetSentence,
    maxTokens: Math.min(maxTokens, source.maxTokens),
  }),

  async fit(run, settings) {
    const source = await softLabelTerm(run, await run.sourceOutputs(), { hard: true });
    const diagnostics: Diagnostics = {};
    let labels: Handle<'labels'> | undefined;
    const fitted = await fit(run, settings, {
      async terms(step): Promise<Term[]> {
        if (!labels || step.starts(settings.memoryPeriod)) {
          if (labels) await run.scope.free([labels]);
          const memory = settings.memory ? await consultMemory(run, settings, step) : undefined;
          labels = memory?.labels ?? (await softLabelTerm(run, await step.outputs(), { hard: true })).labels;
          if (memory) diagnostics.prototypes = memory.report;
        }
        if (!settings.sourceLoss) return [{ labels, weight: 1 }];
        const a = Math.tanh((10 * step.index) / step.count);
        return [
          { ...source, weight: 1 - a },
          { labels, weight: a },
        ];
      },
    });
    return { ...fitted, diagnostics };
  },
};
