import { AcclimateError } from '../errors.js';
import type { Document, Range } from '../text/document.js';
import { type Cuts, splitSentences } from '../text/sentences.js';
import type { Segment, UnitKind } from './sequences.js';

export type Markers = readonly [open: string, close: string];
export const DEFAULT_MARKERS: Markers = ['<e>', '</e>'];

/** How a model takes a document apart. */
export interface Segmenting {
  /** What a tagger labels. Without them, each input is read whole. */
  units: UnitKind | undefined;
  cuts: Cuts;
  /** The types of a tagger's entities that go on over line ends. The rest is for classifiers. */
  runOn?: readonly string[] | undefined;
  markers: Markers;
  needsTarget: boolean;
  /** Reads only the target's sentence, with its white space made plain. */
  targetSentence: boolean;
}

export interface PlacedSegment extends Segment {
  /** Where a tagger's segment starts in its document. */
  offset: number;
  /** The types of entity that may go on into it from the segment before: these, or any. */
  carries?: readonly string[] | 'any' | undefined;
}

/** A sentence that was taken from a document. Out of its place, its layout could be read otherwise. */
export interface CutOut extends Document {
  cutOut?: true;
}

/** The marked part of a text, markers included. */
function findMarked(text: string, [open, close]: Markers): Range | undefined {
  const start = text.indexOf(open);
  const end = start < 0 ? -1 : text.indexOf(close, start + open.length);
  return end < 0 ? undefined : { start, end: end + close.length };
}

export function hasTarget({ text, target }: Document, markers: Markers): boolean {
  return target !== undefined || findMarked(text, markers) !== undefined;
}

export function lacksTarget(
  { id, origin }: Pick<Document, 'id' | 'origin'>,
  [open, close]: Markers,
): AcclimateError {
  const which = origin.file === undefined ? `The input with the id ${JSON.stringify(id)}` : 'This input';
  const message = `${which} has no target, and the model classifies one. Mark it as "${open} word ${close}", or give "target": { start, end }.`;
  return new AcclimateError('INPUT_INVALID', message, origin);
}

/** Writes the target as the shared task does: `no <e> fever </e> today`. */
function markTarget({ text, target }: Document, markers: Markers): Segment {
  if (!target) return { text, focus: findMarked(text, markers) };
  const marked = `${markers[0]} ${text.slice(target.start, target.end)} ${markers[1]}`;
  return {
    text: text.slice(0, target.start) + marked + text.slice(target.end),
    focus: { start: target.start, end: target.start + marked.length },
  };
}

/** BLCUFIGHT, section 2.1.1. Text with no target is kept whole. A line such as "Denies:" governs those below it, so lines stay together. */
function cutToSentence({ text, focus }: Segment): Segment {
  const plain = (start: number, end: number) => text.slice(start, end).replace(/\s+/g, ' ');
  if (!focus) return { text: plain(0, text.length).trim() };
  const kept = { ...focus };
  for (const { start, end } of splitSentences(text, 1)) {
    if (start >= focus.end) break;
    if (end <= focus.start) continue;
    kept.start = Math.min(kept.start, start);
    kept.end = Math.max(kept.end, end);
  }
  const before = plain(kept.start, focus.start);
  const marked = plain(focus.start, focus.end);
  return {
    text: before + marked + plain(focus.end, kept.end),
    focus: { start: before.length, end: before.length + marked.length },
  };
}

export function* segmentsOf(document: CutOut, how: Segmenting): Generator<PlacedSegment> {
  const { text, words } = document;
  if (!how.units) {
    const marked = markTarget(document, how.markers);
    if (how.needsTarget && !marked.focus) throw lacksTarget(document, how.markers);
    yield { ...(how.targetSentence ? cutToSentence(marked) : marked), offset: 0 };
  } else if (words ?? (document.cutOut && how.cuts === 2)) {
    yield { text, words, offset: 0 };
  } else {
    for (const { start, end, newLine } of splitSentences(text, how.cuts)) {
      const carries = how.cuts === 1 ? undefined : newLine ? how.runOn : 'any';
      yield { text: text.slice(start, end), offset: start, ...(carries && { carries }) };
    }
  }
}
