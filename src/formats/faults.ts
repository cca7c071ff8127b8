// What readers and writers refuse, and how they say where.
import { AcclimateError, type ErrorCode, type Place } from '../errors.js';
import type { Document } from '../text/document.js';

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

const faultOf = (code: ErrorCode) => (message: string, place?: Place & { cause?: unknown }) =>
  new AcclimateError(code, message, place);

export const invalid = faultOf('INPUT_INVALID');
export const unclear = faultOf('FORMAT_UNCLEAR');
export const tooLarge = faultOf('LIMIT_EXCEEDED');
export const notFound = faultOf('INPUT_NOT_FOUND');
export const wrongOption = faultOf('OPTION_INVALID');

export const unstorable = (cause: string, format: string) =>
  wrongOption(`${cause} that ${format} cannot store. Use --format jsonl.`);

/** Where a row is: a file's line, or an index in an array. */
export interface RowPlace {
  origin: Document['origin'];
  index?: number | undefined;
}

/** The message says "this row". One that has no line is called by its index instead. */
export const refuse = (message: string, { origin, index }: RowPlace) =>
  invalid(index === undefined ? message : message.replace('this row', `the item at index ${index}`), origin);

/** As a warning starts. */
export const placeOf = ({ file, line }: Place) =>
  file === undefined ? '' : `${file}${line === undefined ? '' : `:${line}`}: `;
