import type { LabelledSpan, Range } from '../../text/document.js';
import type { Offsets, OffsetUnit } from '../../text/offsets.js';
import { refuse, type RowPlace } from '../faults.js';

/** A way of counting offsets. */
export interface Count {
  /** A `browser` has string indices, with CRLF as one. */
  unit: OffsetUnit | 'browser';
  /** What is counted before the text starts. */
  shift?: number;
  /** An end is the span's last character. */
  inclusive?: boolean;
  /** How many spans must fit this count, and not the first, before a file is read by it. 1 by default. */
  proof?: number;
}

const CODE_POINTS: Count = { unit: 'codePoint' };
const OTHERS: Count[] = [{ unit: 'anafora' }, { unit: 'index' }];

/** What each kind of source may count. The first holds unless the spans themselves show another. */
export const COUNTS = {
  items: [{ unit: 'index' }, { ...CODE_POINTS, proof: Infinity }],
  python: [CODE_POINTS, ...OTHERS, { unit: 'browser' }, { ...CODE_POINTS, inclusive: true, proof: 5 }],
  browser: [{ unit: 'browser' }, CODE_POINTS, ...OTHERS],
} satisfies Record<string, Count[]>;

/** Checks a range that was read, and gives it in JavaScript indices. `name` says which one it is. */
export function rangeToIndices({ start, end }: Range, offsets: Offsets, name: string, at: RowPlace): Range {
  if (start <= end && end <= offsets.length)
    return { start: offsets.toIndex(start), end: offsets.toIndex(end) };
  const fault =
    start > end ? 'ends before it starts' : `runs past the end of its text (${offsets.length} characters)`;
  throw refuse(`${name}, from ${start} to ${end}, ${fault}. Check that the offsets belong to this text.`, at);
}

/** The span made of these parts. */
export function spanOf(parts: Range[], label: string): LabelledSpan {
  const start = parts.reduce((least, part) => Math.min(least, part.start), Infinity);
  const end = parts.reduce((most, part) => Math.max(most, part.end), 0);
  return parts.length > 1 ? { start, end, label, fragments: parts } : { start, end, label };
}

export const partsOf = (span: Range & { fragments?: Range[] | null | undefined }): Range[] =>
  span.fragments?.length ? span.fragments : [span];

export function rangeFromIndices({ start, end }: Range, offsets: Offsets): Range {
  return { start: offsets.fromIndex(start), end: offsets.fromIndex(end, 'end') };
}

export const spansFromIndices = <Span extends Range>(spans: readonly Span[], offsets: Offsets): Span[] =>
  spans.map((span) => ({ ...span, ...rangeFromIndices(span, offsets) }));
