import { AcclimateError, type Place } from '../errors.js';

/** docs/formats.md states these. A line may be longer than a document, so that a prediction reads back. */
export const LIMITS = {
  documentBytes: 32 * 2 ** 20,
  lineCharacters: 64 * 2 ** 20,
  sentenceTokens: 1_000_000,
  columns: 20_000,
  rowGroupBytes: 512 * 2 ** 20,
  rowGroupRows: 10_000_000,
  nesting: 100,
};

export function checkColumns(cells: readonly string[], place: Place): void {
  if (cells.length <= LIMITS.columns) return;
  const message = `A table may have ${LIMITS.columns} columns. Put each row on a line of its own.`;
  throw new AcclimateError('LIMIT_EXCEEDED', message, place);
}
