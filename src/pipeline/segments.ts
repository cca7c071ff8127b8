import type { Task } from '../checkpoint/types.js';
import type { Document, Range } from '../text/document.js';
import { splitSentences } from '../text/sentences.js';
import type { Segment } from './sequences.js';

export type Markers = readonly [open: string, close: string];
export const DEFAULT_MARKERS: Markers = ['<e>', '</e>'];

export interface PlacedSegment extends Segment {
  /** Where a tagger's segment starts in its document. */
  offset: number;
}

/** The marked part of a text, markers included. */
export function findMarked(text: string, [open, close]: Markers): Range | undefined {
  const start = text.indexOf(open);
  const end = start < 0 ? -1 : text.indexOf(close, start + open.length);
  return end < 0 ? undefined : { start, end: end + close.length };
}

/** Writes the target as the shared task does: `no <e> fever </e> today`. */
function markTarget({ text, target }: Document, markers: Markers): PlacedSegment {
  if (!target) return { text, focus: findMarked(text, markers), offset: 0 };
  const marked = `${markers[0]} ${text.slice(target.start, target.end)} ${markers[1]}`;
  return {
    text: text.slice(0, target.start) + marked + text.slice(target.end),
    focus: { start: target.start, end: target.start + marked.length },
    offset: 0,
  };
}

export function* segmentsOf(document: Document, task: Task, markers: Markers): Generator<PlacedSegment> {
  const { text, words } = document;
  if (task === 'classification') yield markTarget(document, markers);
  else if (words) yield { text, words, offset: 0 };
  else
    for (const { start, end } of splitSentences(text)) yield { text: text.slice(start, end), offset: start };
}
