import { z } from 'zod';
import { AcclimateError, type Place } from '../../errors.js';
import type { Document, LabelledSpan } from '../../text/document.js';
import { Offsets, type OffsetUnit } from '../../text/offsets.js';
import { emptyRange, partsOf, rangeToIndices, spanOf } from './ranges.js';
import type { Row } from '../types.js';

// Null stands for a missing key, as pandas and SQL exports write it.
const offset = z.int('expected a whole number').min(0, 'expected a number from 0');
const range = z.object({ start: offset, end: offset });
const id = z.union([z.string(), z.number()], 'expected a string or a number').nullish();
const label = z.union([z.string().min(1, 'expected a name'), z.number()], 'expected a string or a number');
const span = range.extend({
  label: label.transform(String),
  fragments: z.array(range).nullish(),
  text: z.unknown().optional(),
});
const gold = { spans: z.array(span).nullish(), label: label.nullish() };

const unlabelledRecord = z.object({ id, text: z.string(), target: range.nullish() });
const labelledRecord = unlabelledRecord.extend({ ...gold, complete: z.boolean().nullish() });
const predictedRecord = z
  .object({ id, text: z.string().nullish(), ...gold })
  .refine((record) => record.spans != null || record.label != null, 'it holds no prediction');

/** A span in its source's offsets, with the text that the source says it covers. */
export type GivenSpan = z.output<typeof span>;

/** Where a record is: a file's line, or an index in the caller's items. */
export interface RecordPlace {
  origin: Document['origin'];
  index?: number;
}

export interface PlacedValue {
  value: unknown;
  place: RecordPlace;
  /** A warning about it. */
  doubt?: string | undefined;
  /** Those that its file gives. */
  labelNames?: readonly string[] | undefined;
}

export const nameOf = ({ index }: RecordPlace) =>
  index === undefined ? 'this row' : `the item at index ${index}`;

export function check<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  place: RecordPlace,
  shape: string,
): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues;
  const key = path.length === 0 ? '' : `"${z.core.toDotPath(path)}" in `;
  const problem = message
    .replace(/^Invalid input: /, '')
    .replace(', received undefined', ', but it is missing');
  throw new AcclimateError(
    'INPUT_INVALID',
    `Wrong ${key}${nameOf(place)}: ${problem}. Give ${shape}.`,
    place.origin,
  );
}

/** Checks spans against their text, and gives them in JavaScript indices. */
export function placeSpans(
  spans: GivenSpan[],
  offsets: Offsets,
  owner: string,
  place: Place,
): LabelledSpan[] {
  return spans.map((given, index) => {
    const name = `The span spans[${index}] of ${owner}`;
    return spanOf(
      partsOf(given).map((part) => rangeToIndices(part, offsets, name, place)),
      given.label,
    );
  });
}

/** Counts the spans whose own `text` is not what their offsets cover: a sign of offsets in another unit. */
export function countMisplaced(given: GivenSpan[], placed: LabelledSpan[], text: string): number {
  return placed.filter(({ start, end, fragments }, index) => {
    const claimed = given[index].text;
    return typeof claimed === 'string' && !fragments && claimed !== text.slice(start, end);
  }).length;
}

/** Checks an `Input`. Keys that it doesn't have are left out. */
export function parseInput(
  value: unknown,
  place: RecordPlace,
  { unit, ignoreLabels, onMisplaced }: { unit: OffsetUnit; ignoreLabels: boolean; onMisplaced: () => void },
): Row {
  const { origin } = place;
  if (typeof value === 'string') return { text: value, origin };
  const hint =
    origin.file === undefined ? '' : ', or name the key of the text with --text-column (textColumn)';
  const shape = `a string or { id?, text, target?, spans?: [{ start, end, label }], label?, complete? }${hint}`;
  const record: z.output<typeof labelledRecord> = check(
    ignoreLabels ? unlabelledRecord : labelledRecord,
    value,
    place,
    shape,
  );
  const row: Row = { text: record.text, origin };
  if (record.id != null) row.id = record.id;
  if (record.label != null) row.label = String(record.label);
  if (record.complete != null) row.complete = record.complete;
  if (!record.target && !record.spans) return row;

  const offsets = new Offsets(record.text, unit);
  if (record.target) {
    row.target = rangeToIndices(record.target, offsets, `The target of ${nameOf(place)}`, origin);
  }
  if (record.spans) {
    row.spans = placeSpans(record.spans, offsets, nameOf(place), origin);
    const empty = row.spans.findIndex(({ start, end }) => start === end);
    if (empty >= 0) throw emptyRange(`The span spans[${empty}] of ${nameOf(place)}`, origin);
    if (countMisplaced(record.spans, row.spans, row.text) > 0) onMisplaced();
  }
  return row;
}

export function parsePredicted(value: unknown, place: RecordPlace): z.output<typeof predictedRecord> {
  return check(
    predictedRecord,
    value,
    place,
    '{ id?, text?, spans: [{ start, end, label }] } or { id?, text?, label }',
  );
}
