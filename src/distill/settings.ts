import { z } from 'zod';
import { FINE_TUNING } from '../methods/later-stage.js';
import { count, FIT_DEFAULTS, type FitSettings, fitShape, share } from '../training/settings.js';

/** docs/distill.md gives each one's meaning. */
export interface DistillSettings {
  /** How many layers the student has. By default, the fewest that agree well enough. */
  layers: number | null;
  agreement: number;
  tokens: number;
  epochs: number;
  learningRate: number | null;
}

export const distillShape = {
  layers: count.nullable(),
  agreement: share,
  tokens: count.min(1000),
  epochs: fitShape.epochs,
  learningRate: z.number().positive().nullable(),
};

export const DISTILL_DEFAULTS: DistillSettings = {
  layers: null,
  agreement: 0.85,
  tokens: 200_000,
  epochs: 3,
  learningRate: null,
};

/** The rate at this width. It falls as the width grows. */
const RATE = { rate: 2.5e-4, width: 384 };

export function fitSettings({ epochs, learningRate }: DistillSettings, width: number): FitSettings {
  return {
    ...FIT_DEFAULTS,
    ...FINE_TUNING,
    epochs,
    learningRate: learningRate ?? RATE.rate * Math.min(4, RATE.width / width) ** (width > RATE.width ? 2 : 1),
    headRate: 5,
    batchSize: 16,
    dropout: false,
    frozenLayers: 0,
    freezeEmbeddings: true,
    cacheFrozen: false,
    fewestSteps: 300,
    shortcuts: true,
  };
}
