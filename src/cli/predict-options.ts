import { z } from 'zod';
import { inputShape, OUTPUT_FORMATS, outputShape } from '../formats/index.js';
import { formatByName } from '../formats/sinks.js';
import { loadShape } from '../model/options.js';
import { parseOptions } from '../options.js';
import { DECODERS } from '../pipeline/backend.js';

const schema = z.strictObject({
  ...outputShape,
  format: z.enum(OUTPUT_FORMATS).optional(),
  ...inputShape,
  decoder: z.enum(DECODERS).optional(),
  ...loadShape,
});

/** The command joins loading, predicting and writing, so no one call of the library checks all of its options. */
export function parsePredictOptions(given: unknown) {
  const options = parseOptions(schema, given);
  return {
    ...options,
    format: options.format ?? formatByName(options.output, ['csv', 'conll', 'tsv'] as const),
  };
}
