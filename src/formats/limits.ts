/** docs/formats.md states these. A line may be longer than a document, so that a prediction reads back. */
export const LIMITS = {
  documentBytes: 32 * 2 ** 20,
  lineCharacters: 64 * 2 ** 20,
  sentenceTokens: 1_000_000,
  xmlDepth: 100,
};
