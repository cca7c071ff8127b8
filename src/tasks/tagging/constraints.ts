import { sum } from '../../numbers.js';
import type { Constraints } from '../../pipeline/backend.js';
import type { Part, TextBlock } from '../../pipeline/blocks.js';
import type { Scheme } from '../../pipeline/scheme.js';
import type { Document, LabelledSpan, Range } from '../../text/document.js';
import { isCovered, type OpenSpan, OUTSIDE } from '../../text/labels.js';
import { countBefore, Sweep } from '../../text/ranges.js';

/** A run of a block's units, all from one document, with their ranges in it. */
export interface PlacedUnits {
  document: Document;
  first: number;
  ranges: Range[];
}

export function* unitsByPart({ parts, tokenized }: TextBlock): Generator<PlacedUnits> {
  const { sequenceCounts, unitCounts, unitStarts, unitEnds } = tokenized;
  let [segment, sequence, unit] = [0, 0, 0];
  for (const { document, segments } of parts) {
    const placed: PlacedUnits = { document, first: unit, ranges: [] };
    for (const { offset } of segments) {
      const end = unit + sum(unitCounts.subarray(sequence, (sequence += sequenceCounts[segment++])));
      for (; unit < end; unit++)
        placed.ranges.push({ start: offset + unitStarts[unit], end: offset + unitEnds[unit] });
    }
    yield placed;
  }
}

/** The indices of the ranges that a span touches, as [start, end). `ranges` are in order. */
function touched(ranges: Range[], span: Range): Range {
  const start = countBefore(ranges.length, (index) => ranges[index].end <= span.start);
  return {
    start,
    end: Math.max(
      start,
      countBefore(ranges.length, (index) => ranges[index].start < span.end),
    ),
  };
}

/** Of the documents whose parts are under way. A long one has many, and few of its spans are in each. */
const sweeps = new WeakMap<OpenSpan[], Sweep<OpenSpan>>();

function spansIn({ document: { spans = [] }, last }: Part, ranges: Range[]): OpenSpan[] {
  const sweep = sweeps.get(spans) ?? new Sweep(spans);
  if (last) sweeps.delete(spans);
  else sweeps.set(spans, sweep);
  return ranges.length === 0
    ? []
    : sweep.touching({ start: ranges[0].start, end: ranges[ranges.length - 1].end });
}

/** Whether a model could find a span whole, over any sentence ends that are in it. */
function isCarried({ segments }: Part, { start, end, label }: LabelledSpan): boolean {
  const startingBefore = (index: number) => countBefore(segments.length, (at) => segments[at].offset < index);
  return segments
    .slice(startingBefore(start + 1), startingBefore(end))
    .every(({ carries }) => carries === 'any' || carries?.includes(label));
}

/** Numbers sets of labels as they come. */
class TagSets {
  readonly #kinds = new Map<string, number>();
  readonly rows: boolean[][] = [];

  constructor(private readonly scheme: Scheme) {}

  kindOf(labels: readonly string[]): number {
    const key = JSON.stringify(labels);
    const known = this.#kinds.get(key);
    if (known !== undefined) return known;
    const { types, tables } = this.scheme;
    const row = Array.from(tables.types, (type) => labels.includes(type < 0 ? OUTSIDE : types[type]));
    // A scheme with no tag for outside, as for parts of speech, leaves such a unit free.
    this.#kinds.set(key, row.includes(true) ? this.rows.push(row) - 1 : -1);
    return this.kindOf(labels);
  }
}

/**
 * The documents' spans as constraints. A span takes in every unit that it touches, and of two that overlap the
 * longer stays. `exact` gathers those that came through as they are. What is unmarked may be any of the `open`
 * types that its document does not cover.
 */
export function goldConstraints(
  block: TextBlock,
  scheme: Scheme,
  exact = new Set<LabelledSpan>(),
  open: readonly string[] = scheme.types,
): Constraints {
  const count = block.tokenized.unitStarts.length;
  const kinds = new Int32Array(count);
  const joins = new Int8Array(count);
  const sets = new TagSets(scheme);
  for (const [index, { document, first, ranges }] of [...unitsByPart(block)].entries()) {
    const known = document.spans !== undefined && document.complete !== false;
    const unmarked = [OUTSIDE, ...(document.covers ? open.filter((type) => !isCovered(document, type)) : [])];
    const ownKinds = kinds.subarray(first, first + ranges.length).fill(known ? sets.kindOf(unmarked) : -1);
    const ownJoins = joins
      .subarray(first, first + ranges.length)
      .fill(known && unmarked.length === 1 ? 0 : -1);
    const taken = new Uint8Array(ranges.length);
    const longestFirst = spansIn(block.parts[index], ranges).sort(
      (a, b) => b.end - b.start - (a.end - a.start),
    );
    for (const span of longestFirst) {
      const labels = span.alternatives ?? [span.label];
      const inside = !labels.includes(OUTSIDE) ? 1 : labels.length > 1 ? -1 : 0;
      for (const part of span.fragments ?? [span]) {
        const { start, end } = touched(ranges, part);
        if (start === end || taken.subarray(start, end).includes(1)) continue;
        taken.fill(1, start, end);
        ownKinds.fill(sets.kindOf(labels), start, end);
        ownJoins.fill(0, start, end + 1).fill(inside, start + 1, end);
        const fits = ranges[start].start === span.start && ranges[end - 1].end === span.end;
        if (fits && isCarried(block.parts[index], span)) exact.add(span);
      }
    }
  }
  return { sets: Uint8Array.from(sets.rows.flat(), Number), kinds, joins };
}
