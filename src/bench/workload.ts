// A tagger with random weights, and random sentences for it.
import {
  type EngineScope,
  type Handle,
  INFERENCE_TOKENS,
  type Network,
  type Precision,
} from '../engine/index.js';
import { type Architecture, architectureOf } from '../families/index.js';
import { countFrom } from '../numbers.js';
import { buildScheme } from '../pipeline/scheme.js';
import type { Sequences } from '../pipeline/sequences.js';
import { Random } from '../random.js';
import { FIT_DEFAULTS } from '../training/settings.js';

/** `base` is RoBERTa-base's shape. */
export const SIZES = {
  base: {
    vocab_size: 50_265,
    hidden_size: 768,
    intermediate_size: 3072,
    num_hidden_layers: 12,
    num_attention_heads: 12,
  },
  tiny: {
    vocab_size: 1000,
    hidden_size: 64,
    intermediate_size: 128,
    num_hidden_layers: 2,
    num_attention_heads: 1,
  },
};
export type Size = keyof typeof SIZES;

/** 65, as the time task has. */
const TAGS = ['O', ...Array.from({ length: 32 }, (_, type) => [`B-T${type}`, `I-T${type}`]).flat()];

export interface Subject {
  architecture: Architecture;
  model: Handle<'model'>;
  network: Network;
}

export async function randomTagger(scope: EngineScope, size: Size, device: string): Promise<Subject> {
  const settings = {
    model_type: 'roberta',
    ...SIZES[size],
    max_position_embeddings: 514,
    type_vocab_size: 1,
  };
  const architecture = architectureOf(settings, { reads: 'tokens', labels: TAGS.length, independent: false });
  const model = await scope.make('loadModel', { architecture, weights: [], device, seed: 0 });
  const network: Network = {
    reads: 'tokens',
    members: [{ model, group: 0 }],
    sharedDepth: 0,
    scheme: await scope.make('createScheme', buildScheme(TAGS, 'bio').tables),
    // Random logits deviate by 0.02 √hidden. Scaled to deviate by 3, they give charts as sparse as real ones.
    temperature: (0.02 * Math.sqrt(architecture.hidden)) / 3,
    precision: undefined,
  };
  return { architecture, model, network };
}

/** Exactly so many tokens, in sentences of about 12 to 40. Every piece is a unit. */
export function randomSentences({ vocabulary }: Architecture, tokens: number): Sequences {
  const random = new Random(tokens);
  const lengths: number[] = [];
  for (let left = tokens; left > 0; left -= lengths[lengths.length - 1])
    lengths.push(left < 52 ? left : 12 + random.below(29));
  return {
    tokens: Int32Array.from({ length: tokens }, () => random.below(vocabulary)),
    tokenCounts: Int32Array.from(lengths),
    unitRows: Int32Array.from(lengths.flatMap((length) => [...countFrom(1, length - 2)])),
    unitCounts: Int32Array.from(lengths, (length) => length - 2),
    continues: new Uint8Array(lengths.length),
  };
}

/** Of one layer's forward products: Q, K, V and the output; the feed-forward pair; attention's two. */
export function layerOperations(size: Size, { tokenCounts }: Sequences): number {
  const { hidden_size: hidden, intermediate_size: intermediate } = SIZES[size];
  const perToken = 8 * hidden ** 2 + 4 * hidden * intermediate;
  return tokenCounts.reduce((total, length) => total + length * (perToken + 4 * length * hidden), 0);
}

export const frozenLayers = ({ layers }: Architecture) => layers / 2;

/** PTST's step on all of the sentences, with its defaults: the lower half of the layers is frozen and cached. */
export async function prepareTraining(scope: EngineScope, subject: Subject, given: Sequences) {
  const { architecture, model, network } = subject;
  const corpus = await scope.make('createCorpus', {});
  await scope.call('extendCorpus', { corpus, sequences: given });
  const sequences = countFrom(0, given.tokenCounts.length);
  const depth = 1 + frozenLayers(architecture);
  const cache = await scope.make('createCache', { depth, bytes: 2 ** 30 });
  const source = { model, corpus, cache };
  const logits = await scope.make('encode', { ...source, sequences, mostTokens: INFERENCE_TOKENS });
  const charts = await scope.make('createCharts', network);
  await scope.call('buildCharts', { model, charts, logits, threshold: 0.95 });

  return async (owner: EngineScope, precision: Precision, dropout = true) => {
    const trainer = await owner.make('createTrainer', {
      ...{ ...source, frozenDepth: depth, mostTokens: FIT_DEFAULTS.microBatchTokens, dropout, seed: 0 },
      ...{ epsilon: 1e-8, weightDecay: 0, clipNorm: 0, negligibleLoss: 0, precision },
    });
    const student = await owner.make('student', { trainer });
    const terms = [{ charts, weight: 1 }];
    const step = async () => {
      const result = await owner.call('step', { trainer, sequences, terms, learningRate: 9e-6 });
      // Reading a weight waits for the device.
      await owner.call('readTensor', { model: student, name: 'crf.start' });
      return result;
    };
    return { trainer, step };
  };
}
