// Selecting by words, or by single characters as a reader counts them.
import type { Range } from './server.js';

export interface Selection {
  anchor: Range;
  head: Range;
}

export const overlaps = (one: Range, other: Range) => one.start < other.end && other.start < one.end;

export const rangeOf = ({ anchor, head }: Selection): Range => ({
  start: Math.min(anchor.start, head.start),
  end: Math.max(anchor.end, head.end),
});

export function unitsOf(text: string, fine: boolean): Range[] {
  const segments = new Intl.Segmenter(undefined, { granularity: fine ? 'grapheme' : 'word' }).segment(text);
  return Array.from(segments).flatMap(({ segment, index }) => {
    if (!/\S/.test(segment)) return [];
    // The "'s" of a name is seldom part of it.
    const stem = /^.+(?=['’]s$)/iu.exec(segment)?.[0].length;
    const ends = stem ? [0, stem, segment.length] : [0, segment.length];
    return ends.slice(1).map((end, at) => ({ start: index + ends[at], end: index + end }));
  });
}

/** The units that a range touches. */
export function snapped(units: Range[], range: Range): Selection | undefined {
  const touched = units.filter((unit) => overlaps(unit, range));
  return touched.length > 0 ? { anchor: touched[0], head: touched[touched.length - 1] } : undefined;
}

const beyond = <Each extends Range>(all: Each[], from: Range | undefined, onward: boolean) =>
  onward
    ? all.find(({ start }) => start >= (from?.end ?? 0))
    : all.findLast(({ end }) => end <= (from?.start ?? Infinity));

export function stepped(
  units: Range[],
  from: Selection | undefined,
  onward: boolean,
  extending: boolean,
): Selection | undefined {
  if (!from || !extending) {
    const next = beyond(units, from && rangeOf(from), onward);
    return next ? { anchor: next, head: next } : from;
  }
  return { anchor: from.anchor, head: beyond(units, from.head, onward) ?? from.head };
}

/** A span, with ends that move by the present units. */
export function around(units: Range[], { start, end }: Range): Selection | undefined {
  const own = snapped(units, { start, end });
  const cut = (unit: Range) => ({ start: Math.max(start, unit.start), end: Math.min(end, unit.end) });
  return own && { anchor: cut(own.anchor), head: cut(own.head) };
}

export function toSpan(
  units: Range[],
  spans: Range[],
  from: Selection | undefined,
  onward: boolean,
): Selection | undefined {
  const next = beyond(spans, from && rangeOf(from), onward) ?? beyond(spans, undefined, onward);
  return next ? around(units, next) : from;
}

/** What the pointer has selected in an element, or the character that it has clicked. It ends the browser's own selection. */
export function pointedIn(element: HTMLElement): Range | undefined {
  const selection = getSelection();
  const range = selection?.rangeCount ? selection.getRangeAt(0) : undefined;
  if (!range?.intersectsNode(element)) return undefined;
  function offsetOf(node: Node, offset: number, outside: number): number {
    if (!element.contains(node)) return outside;
    const before = document.createRange();
    before.setStart(element, 0);
    before.setEnd(node, offset);
    return before.toString().length;
  }
  const text = element.textContent;
  const [start, end] = [
    offsetOf(range.startContainer, range.startOffset, 0),
    offsetOf(range.endContainer, range.endOffset, text.length),
  ];
  selection?.removeAllRanges();
  if (start < end) return { start, end };
  return /\S/.test(text.charAt(start)) ? { start, end: start + 1 } : { start: start - 1, end: start };
}
