// What a family is, and the parts of config.json that all share.
import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import type { Activation, Architecture, Head } from './blocks.js';

/** The encoder's part of config.json, under transformers' keys. */
export interface Settings {
  model_type: string;
  vocab_size: number;
  tokenizer_class?: string | null | undefined;
  pad_token_id?: number | null | undefined;
}

export interface Family<Own extends Settings = Settings> {
  /** In a config: its `model_type`, and how its `architectures` begin. */
  type: string;
  className: string;
  tokenizerClass: string;
  /** Of the encoder's weights. A bare encoder's file leaves it out, before the names that `encoderNames` matches. */
  prefix: string;
  encoderNames: RegExp;
  /** Weights that its published files hold, and that nothing reads. */
  idle?: RegExp;
  /** With transformers' defaults. Only these keys are saved again, so no stray path or note is passed on. */
  settings: z.ZodType<Own>;
  build(settings: Own, head: Head): Architecture;
  /** The settings that keep only its first layers, unless that is `num_hidden_layers` alone. */
  shortened?(settings: Own, layers: number): Partial<Own>;
}

export const size = (fallback: number) => z.int32().positive().default(fallback);
export const rate = z.number().min(0).lt(1);

/** A hash of the settings, in this order, is part of a checkpoint's format. */
export const commonSettings = {
  max_position_embeddings: size(512),
  initializer_range: z.number().optional(),
  pad_token_id: z.int32().nullish(),
  bos_token_id: z.int32().nullish(),
  eos_token_id: z.union([z.int32(), z.array(z.int32())]).nullish(),
  tokenizer_class: z.string().nullish(),
  model_type: z.string(),
};

export function unsupported(what: string): AcclimateError {
  return new AcclimateError(
    'MODEL_UNSUPPORTED',
    `A model with ${what} is not supported. Choose one without.`,
  );
}

export function activationOf(name: string): Activation {
  if (name === 'relu' || name === 'tanh') return name;
  if (/^gelu(_python)?$/.test(name)) return 'gelu';
  if (/^gelu_(new|fast|accurate|pytorch_tanh|python_tanh)$/.test(name)) return 'gelu-tanh';
  throw new AcclimateError(
    'MODEL_UNSUPPORTED',
    `The activation "${name}" is not supported. Choose a model with GELU or ReLU.`,
  );
}
