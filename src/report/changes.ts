// Where the new model and its source disagree.
import { pacer } from '../pace.js';
import type { Range, Span } from '../text/document.js';
import { namesIn } from '../text/labels.js';
import { type Classified, overlap, sameRange, type Tagged } from './quotes.js';

/** A label is absent where there was, or is, no entity. The same label twice means other bounds. */
export interface Change {
  from: string | undefined;
  to: string | undefined;
}

export interface Changes<Row> {
  /** How many rows changed. */
  total: number;
  /** Evenly spaced among them, so that what the reader sees is a fair sample. */
  shown: Row[];
  /** The commonest first. */
  kinds: (Change & { count: number })[];
}

const MOST_CHANGES_SHOWN = 50;

export function absentFrom(others: Span[], spans: Span[]): Span[] {
  return spans.filter(
    (span) => !others.some((other) => sameRange(span, other) && span.label === other.label),
  );
}

export function spanChanges({ before, after }: Tagged): (Change & Range)[] {
  const [gone, come] = [absentFrom(after, before), absentFrom(before, after)];
  return [
    ...gone.map((span) => ({ ...span, from: span.label, to: come.find((own) => overlap(own, span))?.label })),
    ...come
      .filter((span) => !gone.some((own) => overlap(own, span)))
      .map((span) => ({ ...span, from: undefined, to: span.label })),
  ].sort((a, b) => a.start - b.start);
}

export function classChanges({ before, after }: Classified): Change[] {
  const [was, is] = [before, after].map(namesIn);
  const [gone, come] = [was.filter((name) => !is.includes(name)), is.filter((name) => !was.includes(name))];
  if (gone.length === 1 && come.length === 1) return [{ from: gone[0], to: come[0] }];
  return [...gone.map((from) => ({ from, to: undefined })), ...come.map((to) => ({ from: undefined, to }))];
}

export async function findChanges<Row>(
  rows: Iterable<Row>,
  changesIn: (row: Row) => Change[],
): Promise<Changes<Row>> {
  const pace = pacer();
  const changed: Row[] = [];
  const kinds = new Map<string, Change & { count: number }>();
  for (const row of rows) {
    const changes = changesIn(row);
    if (changes.length > 0) changed.push(row);
    for (const { from, to } of changes) {
      const key = JSON.stringify([from, to]);
      kinds.set(key, { from, to, count: (kinds.get(key)?.count ?? 0) + 1 });
    }
    await pace();
  }
  const length = Math.min(changed.length, MOST_CHANGES_SHOWN);
  return {
    total: changed.length,
    shown: Array.from({ length }, (_, index) => changed[Math.floor((index * changed.length) / length)]),
    kinds: [...kinds.values()].sort((a, b) => b.count - a.count),
  };
}
