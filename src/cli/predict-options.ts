import { z } from 'zod';
import { inputShape, OUTPUT_FORMATS, outputShape } from '../formats/index.js';
import { loadShape } from '../model/options.js';
import { parseOptions } from '../options.js';
import { DECODERS } from '../pipeline/backend.js';

const schema = z.strictObject({
  ...outputShape,
  format: z.enum(OUTPUT_FORMATS).default('jsonl'),
  ...inputShape,
  decoder: z.enum(DECODERS).optional(),
  ...loadShape,
});

/** The command joins loading, predicting and writing, so no one call of the library checks all of its options. */
export const parsePredictOptions = (given: unknown) => parseOptions(schema, given);
