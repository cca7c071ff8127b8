import { z } from 'zod';
import { suggestShape } from '../api/suggest.js';
import { outputShape } from '../formats/index.js';
import { formatByName } from '../formats/sinks.js';
import { SUGGESTION_FORMATS } from '../formats/suggestions.js';
import { parseOptions } from '../options.js';

const schema = z.strictObject({
  ...outputShape,
  format: z.enum(SUGGESTION_FORMATS).optional(),
  ...suggestShape,
});

export function parseSuggestOptions(given: unknown) {
  const options = parseOptions(schema, given);
  return { ...options, format: options.format ?? formatByName(options.output, ['csv'] as const) };
}
