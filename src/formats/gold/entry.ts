// What every reader gives, and the check of a record that is to be one.
import { z } from 'zod';
import { AcclimateError, type Place } from '../../errors.js';
import type { Document, Range } from '../../text/document.js';
import type { Count } from './ranges.js';

// Null stands for a missing key, as pandas and SQL exports write it.
const offset = z.int('expected a whole number').min(0, 'expected a number from 0');
const range = z.object({ start: offset, end: offset });
const id = z.union([z.string(), z.number()], 'expected a string or a number').nullish();
const label = z
  .union([z.string().min(1, 'expected a name'), z.number()], 'expected a string or a number')
  .transform(String);
const name = z.union([label, z.boolean().transform(String)]);
const marks = z.record(z.string(), z.union([z.number(), z.boolean().transform(Number)]).nullable());
const classes = z
  .union([name, z.array(name), marks], 'expected a name or a number, or a list of them')
  .nullish();
const span = range.extend({ label, fragments: z.array(range).nullish(), text: z.unknown().optional() });

const unlabelledRecord = z.object({ id, text: z.string(), target: range.nullish() });
const labelledRecord = unlabelledRecord.extend({
  spans: z.array(span).nullish(),
  label: classes,
  labels: classes,
  complete: z.boolean().nullish(),
});
const predictedRecord = labelledRecord.extend({ text: z.string().nullish() });

/** A span in its source's offsets, with the text that the source says it covers, and what errors call it. */
export type GivenSpan = z.output<typeof span> & { name?: string; place?: Place };

/** Where a record is: a file's line, or an index in an array. */
export interface RecordPlace {
  origin: Document['origin'];
  index?: number | undefined;
}

export interface PlacedValue extends RecordPlace {
  value: unknown;
  /** A warning about it. */
  doubt?: string | undefined;
  /** Those that its file gives. */
  labelNames?: readonly string[] | undefined;
}

/** How one annotation stands to others of the same text. */
export interface Provenance {
  /** What the tool knows the text by, where that is not the id. */
  task?: string;
  /** The highest is the one to read. */
  rank?: string;
  /** It says only that a guess was wrong: this class, or else spans. */
  rejected?: string | true;
}

/** A text with one annotation of it, as its file has them. Only the whole of the gold settles what it means. */
export interface Entry extends RecordPlace, Provenance, Pick<Document, 'words' | 'runs'> {
  id?: string | number | undefined;
  /** Which row or sentence of its file it is, from 1. */
  number?: number;
  /** A prediction may lack it. */
  text?: string | undefined;
  target?: Range | undefined;
  spans?: GivenSpan[] | undefined;
  counts: readonly Count[];
  /** At first as it is written, which may join several. */
  label?: string | undefined;
  labels?: string[] | undefined;
  /** How far each label holds. They become `labels`. */
  marks?: Record<string, number | null> | undefined;
  /** Its labels are left empty, which may mean none or unlabelled. */
  blank?: boolean | undefined;
  /** Its form shows that it could have several labels. */
  multi?: boolean | undefined;
  labelNames?: PlacedValue['labelNames'];
  complete?: boolean | undefined;
  /** A tag for each token. They become `spans`. */
  tagged?: { tags: string[]; tokens: Range[]; lines?: number[] } | undefined;
}

export const nameOf = ({ index }: RecordPlace) =>
  index === undefined ? 'this row' : `the item at index ${index}`;

/** As a warning starts. */
export const placeOf = ({ file, line }: Place) =>
  file === undefined ? '' : `${file}${line === undefined ? '' : `:${line}`}: `;

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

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

/** Checks an `Input` or a prediction. Keys that it doesn't have are left out. */
export function parseEntry(
  value: unknown,
  { origin, index }: RecordPlace,
  counts: readonly Count[],
  { ignoreLabels, predicted }: { ignoreLabels: boolean; predicted?: boolean },
): Entry {
  if (typeof value === 'string') return { text: value, origin, index, counts };
  const hint =
    origin.file === undefined ? '' : ', or name the key of the text with --text-column (textColumn)';
  const shape = predicted
    ? '{ id?, text?, spans: [{ start, end, label }] } or { id?, text?, label or labels }'
    : `a string or { id?, text, target?, spans?: [{ start, end, label }], label?, labels?, complete? }${hint}`;
  const schema = predicted ? predictedRecord : ignoreLabels ? unlabelledRecord : labelledRecord;
  const record: z.output<typeof predictedRecord> = check(schema, value, { origin, index }, shape);
  const given = record.label ?? record.labels ?? undefined;
  return {
    id: record.id ?? undefined,
    text: record.text ?? undefined,
    target: record.target ?? undefined,
    spans: record.spans ?? undefined,
    label: typeof given === 'string' ? given : undefined,
    labels: Array.isArray(given) ? given : undefined,
    marks: typeof given === 'string' || Array.isArray(given) ? undefined : given,
    multi: Array.isArray(given) && given === record.labels,
    complete: record.complete ?? undefined,
    origin,
    index,
    counts,
  };
}
