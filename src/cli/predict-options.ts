import { z } from 'zod';
import { INPUT_FORMATS, OUTPUT_FORMATS } from '../formats/index.js';
import { loadShape } from '../model/options.js';
import { parseOptions } from '../options.js';
import { DECODERS } from '../pipeline/backend.js';

const schema = z.strictObject({
  output: z.string().min(1).optional(),
  overwrite: z.boolean().optional(),
  format: z.enum(OUTPUT_FORMATS).default('jsonl'),
  inputFormat: z.enum(INPUT_FORMATS).optional(),
  decoder: z.enum(DECODERS).optional(),
  ...loadShape,
});

/** The command joins loading, predicting and writing, so no one call of the library checks all of its options. */
export const parsePredictOptions = (given: unknown) => parseOptions(schema, given);
