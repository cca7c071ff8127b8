import { AcclimateError } from '../../errors.js';
import type { ClassifierPrediction } from '../../text/document.js';

export function formatTsv({ label }: ClassifierPrediction): string {
  if (!/^[^\t\r\n]+$/.test(label)) {
    const message =
      'A label is empty or holds a tab or line break, which TSV cannot store. Use --format jsonl.';
    throw new AcclimateError('OPTION_INVALID', message);
  }
  return label;
}
