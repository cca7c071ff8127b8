// The lines of a lesson's history.jsonl. docs/storage.md describes them. A type goes by its key, which is its first name.
import { z } from 'zod';
import { type LabelledSpan, type Range, TASK_NAMES } from '../text/document.js';
import { Offsets } from '../text/offsets.js';

export const FORMAT_VERSION = 1;

const range = z.object({ start: z.int().min(0), end: z.int().min(0) });
const key = z.string();
const row = z.object({
  id: z.string(),
  text: z.string(),
  target: range.optional(),
  spans: z.array(range.extend({ label: key, fragments: z.array(range).optional() })).optional(),
  label: key.optional(),
  labels: z.array(key).optional(),
});

export const headerSchema = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  task: z.enum(TASK_NAMES),
  types: z.array(key),
});

export const eventSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['answer', 'skip']), rows: z.tuple([row]), check: z.boolean() }),
  z.object({ kind: z.literal('marks'), rows: z.array(row) }),
  z.object({
    kind: z.literal('given'),
    /** The names that the call had, and the types that they added. */
    named: z.array(z.string()),
    types: z.array(z.object({ key, name: z.string() })),
    rows: z.array(row.extend({ covers: z.array(key), digest: z.string() })),
  }),
  z.object({ kind: z.enum(['add', 'rename']), key, name: z.string() }),
  z.object({ kind: z.literal('merge'), key, into: key }),
  z.object({ kind: z.literal('remove'), key }),
  z.object({ kind: z.literal('undo') }),
]);

export type Header = z.output<typeof headerSchema>;
export type Event = z.output<typeof eventSchema>;

interface Placed {
  text: string;
  target?: Range | undefined;
  spans?: LabelledSpan[] | undefined;
}

/** Files count code points, and the rest string indices. */
export function counting<Row extends Placed>(unit: 'codePoints' | 'indices', own: Row): Row {
  const offsets = new Offsets(own.text);
  if (offsets.length === own.text.length) return own;
  const at = (offset: number) => (unit === 'indices' ? offsets.toIndex(offset) : offsets.fromIndex(offset));
  const moved = ({ start, end }: Range) => ({ start: at(start), end: at(end) });
  const spans = own.spans?.map((span) => ({
    ...span,
    ...moved(span),
    fragments: span.fragments?.map(moved),
  }));
  return { ...own, target: own.target && moved(own.target), spans };
}

export const eventCounting = (unit: 'codePoints' | 'indices', event: Event): Event =>
  'rows' in event ? ({ ...event, rows: event.rows.map((own) => counting(unit, own)) } as Event) : event;
