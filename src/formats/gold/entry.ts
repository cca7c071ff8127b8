// What every reader gives, and the check of a record that is to be one.
import { z } from 'zod';
import type { Place } from '../../errors.js';
import type { Document, Range } from '../../text/document.js';
import { refuse, type RowPlace } from '../faults.js';
import { groupBy } from '../lists.js';
import type { Reading } from '../options.js';
import type { Count } from './ranges.js';

export type Fields = Record<string, unknown>;

export const isList = (value: unknown): value is unknown[] => Array.isArray(value);
export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !isList(value);

// Null stands for a missing key, as pandas and SQL exports write it.
const offset = z.int('expected a whole number').min(0, 'expected a number from 0');
const range = z.object({ start: offset, end: offset });
const id = z.union([z.string(), z.number()], 'expected a string or a number').nullish();
const name = z.union([z.string().min(1, 'expected a name'), z.number()], 'expected a string or a number');
const label = name.transform(String);
const span = range.extend({ label, fragments: z.array(range).nullish(), text: z.unknown().optional() });
const oneClass = z.union([name, z.boolean()]);
const marks = z.record(z.string(), z.union([z.number(), z.boolean().transform(Number)]).nullable());
const classes = z.union([oneClass, z.array(oneClass), marks], 'expected a name, a number or a list of them');

const unlabelledRecord = z.object({ id, text: z.string(), target: range.nullish() });
const labelledRecord = unlabelledRecord.extend({
  spans: z.array(span).nullish(),
  label: classes.nullish(),
  labels: classes.nullish(),
  complete: z.boolean().nullish(),
  covers: z.array(label).nullish(),
});
const predictedRecord = labelledRecord.extend({ text: z.string().nullish() });

/** A span in its source's offsets, with the text that the source says it covers, and what errors call it. */
export type GivenSpan = z.output<typeof span> & { name?: string; place?: Place };

/** A row, with any `labelNames` that its file gives. */
export type PlacedValue = RowPlace & Pick<Reading, 'labelNames'> & { value: unknown };

/** A text with one annotation of it, as its file has them. Only the whole of the gold settles what it means. */
export interface Entry
  extends RowPlace, Pick<Document, 'words' | 'runs' | 'covers'>, Pick<Reading, 'labelNames'> {
  id?: string | number | undefined;
  usualId?: string;
  /** Which row of its file it is, from 1, where a row may give several entries or none. */
  number?: number;
  /** A prediction may lack it. */
  text?: string | undefined;
  target?: Range | undefined;
  complete?: boolean | undefined;

  spans?: GivenSpan[] | undefined;
  /** How its offsets may count. By default they are exactly string indices. */
  counts?: readonly Count[] | undefined;
  /** A tag for each token. They become `spans`. */
  tagged?: { tags: string[]; tokens: Range[]; lines?: number[] } | undefined;

  /** At first as it is written, which may join several. */
  label?: string | undefined;
  labels?: string[] | undefined;
  /** How far each label holds. They become `labels`. */
  marks?: Record<string, number | null> | undefined;
  /** Its labels are left empty, which may mean none or unlabelled. */
  blank?: boolean | undefined;
  /** Its form shows that it could have several labels. */
  multi?: boolean | undefined;

  /** What the tool knows the text by, where that is not the id. */
  task?: string | undefined;
  /** Of a text's annotations, the highest is the one to read. */
  rank?: string | undefined;
  /** It says only that a guess was wrong: this class, or else spans. */
  rejected?: string | true | undefined;
}

export const filesOf = (entries: Entry[]) => groupBy(entries, ({ origin }) => origin.file).values();

export function check<T>(schema: z.ZodType<T>, value: unknown, place: RowPlace, shape: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues;
  const key = path.length === 0 ? '' : `"${z.core.toDotPath(path)}" in `;
  const problem = message
    .replace(/^Invalid input: /, '')
    .replace(', received undefined', ', but it is missing');
  throw refuse(`Wrong ${key}this row: ${problem}. Give ${shape}.`, place);
}

const PREDICTION = '{ id?, text?, spans: [{ start, end, label }] } or { id?, text?, label or labels }';
const ITEM =
  'a string or { id?, text, target?, spans?: [{ start, end, label }], label?, labels?, complete? }';
const ROW = `${ITEM}, or name the key of the text with --text-column (textColumn)`;

/** Checks an `Input` or a prediction. Keys that it doesn't have are left out. */
export function parseEntry(value: unknown, place: RowPlace, { ignoreLabels, predicted }: Reading): Entry {
  const { origin, index } = place;
  if (typeof value === 'string') return { text: value, origin, index };
  const shape = predicted ? PREDICTION : origin.file === undefined ? ITEM : ROW;
  const schema = predicted ? predictedRecord : ignoreLabels ? unlabelledRecord : labelledRecord;
  const record = check<z.output<typeof predictedRecord>>(schema, value, place, shape);
  const given = record.label ?? record.labels ?? undefined;
  return {
    id: record.id ?? undefined,
    text: record.text ?? undefined,
    target: record.target ?? undefined,
    spans: record.spans ?? undefined,
    label: typeof given === 'object' ? undefined : given?.toString(),
    labels: isList(given) ? given.map(String) : undefined,
    marks: isFields(given) ? given : undefined,
    multi: isList(given) && given === record.labels,
    complete: record.complete ?? undefined,
    covers: record.covers ?? undefined,
    origin,
    index,
  };
}
