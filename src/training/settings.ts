import { z } from 'zod';
import type { Precision } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { MOST_MEMBERS } from '../pretrained/index.js';

/** What every method has. docs/methods.md gives each one's meaning and defaults. */
export interface FitSettings {
  epochs: number;
  learningRate: number;
  headRate: number;
  batchSize: number;
  schedule: 'constant' | 'linear';
  warmup: number;
  weightDecay: number;
  adamEpsilon: number;
  clipNorm: number;
  dropout: boolean;
  frozenLayers: number | 'half' | 'all';
  freezeEmbeddings: boolean;
  maxSentenceTokens: number | null;
  sampleTokens: number | null;
  sampleSeed: number;
  denoise: number;
  earlyStopping: boolean;
  patience: number;
  guard: boolean;
  folds: number;
  fewestSteps: number;
  cacheFrozen: boolean;
  cacheMegabytes: number;
  microBatchTokens: number;
  trainingPrecision: Exclude<Precision, 'int8'> | null;
  frozenPrecision: Precision | null;
  negligibleLoss: number;
  shortcuts: boolean;
  labelledEpochs: number | null;
  labelledLearningRate: number;
  relabel: boolean;
  ensemble: boolean | EnsembleMember[];
}

/** How a member differs from the method's settings. Its seed is added to the run's. */
export interface EnsembleMember {
  seed?: number | undefined;
  group?: number | undefined;
  [setting: string]: unknown;
}

export const seedSchema = z
  .int()
  .min(0)
  .max(2 ** 31 - 1);
export const count = z.int().min(1).max(1e9);
export const share = z.number().min(0).max(1);

const memberSchema = z.looseObject({ seed: seedSchema.optional(), group: z.int32().optional() });

export const fitShape = {
  epochs: count,
  learningRate: z.number().min(0),
  headRate: z.number().min(0),
  batchSize: count,
  schedule: z.enum(['constant', 'linear']),
  warmup: share,
  weightDecay: z.number().min(0),
  adamEpsilon: z.number().min(1e-30),
  clipNorm: z.number().min(0),
  dropout: z.boolean(),
  frozenLayers: z.union([z.int().min(0), z.enum(['half', 'all'])], {
    error: 'expected a number, half or all',
  }),
  freezeEmbeddings: z.boolean(),
  maxSentenceTokens: count.nullable(),
  sampleTokens: count.nullable(),
  sampleSeed: seedSchema,
  denoise: z.int().min(0),
  earlyStopping: z.boolean(),
  patience: count,
  guard: z.boolean(),
  folds: z
    .int()
    .min(0)
    .max(20)
    .refine((folds) => folds !== 1, 'expected 0, or 2 to 20'),
  fewestSteps: count.or(z.literal(0)),
  cacheFrozen: z.boolean(),
  cacheMegabytes: z.number().min(0).max(1e9),
  microBatchTokens: count,
  trainingPrecision: z.enum(['fp32', 'bf16']).nullable(),
  frozenPrecision: z.enum(['fp32', 'bf16', 'int8']).nullable(),
  negligibleLoss: z.number().min(0),
  shortcuts: z.boolean(),
  labelledEpochs: count.nullable(),
  labelledLearningRate: z.number().min(0),
  relabel: z.boolean(),
  ensemble: z.union([z.boolean(), z.array(memberSchema).min(1).max(MOST_MEMBERS)], {
    error: `expected true, false, or a list of 1 to ${MOST_MEMBERS} members' settings`,
  }),
};

export const FIT_DEFAULTS: Omit<FitSettings, 'epochs' | 'learningRate' | 'batchSize'> = {
  headRate: 1,
  schedule: 'constant',
  warmup: 0,
  weightDecay: 0,
  adamEpsilon: 1e-8,
  clipNorm: 0,
  dropout: true,
  frozenLayers: 'half',
  freezeEmbeddings: true,
  maxSentenceTokens: null,
  sampleTokens: null,
  sampleSeed: 0,
  denoise: 0,
  earlyStopping: true,
  patience: 2,
  guard: true,
  folds: 4,
  fewestSteps: 0,
  cacheFrozen: true,
  cacheMegabytes: 1024,
  microBatchTokens: 2048,
  trainingPrecision: null,
  frozenPrecision: null,
  negligibleLoss: 0,
  shortcuts: false,
  labelledEpochs: null,
  labelledLearningRate: 5e-5,
  relabel: true,
  ensemble: false,
};

/** The number of stages that do not train: the embeddings, then layers. */
export function frozenDepth({ frozenLayers, freezeEmbeddings }: FitSettings, layers: number): number {
  const wrong = (message: string) => new AcclimateError('OPTION_INVALID', message);
  if (!freezeEmbeddings) {
    if (frozenLayers === 0 || frozenLayers === 'half') return 0;
    throw wrong(
      'The embeddings can train only if every layer does. Set frozenLayers to 0, or freeze the embeddings.',
    );
  }
  const frozen =
    frozenLayers === 'half' ? Math.floor(layers / 2) : frozenLayers === 'all' ? layers : frozenLayers;
  if (frozen > layers)
    throw wrong(`Wrong setting "frozenLayers": the model has ${layers} layers; got ${frozen}.`);
  return 1 + frozen;
}

/** The settings that decide which text is read. */
export function readingSettings({
  denoise,
  sampleTokens: tokens,
  sampleSeed: seed,
  maxSentenceTokens,
}: FitSettings) {
  return {
    denoise,
    sampling: tokens === null ? undefined : { tokens, seed, mostSentenceTokens: maxSentenceTokens },
  };
}
