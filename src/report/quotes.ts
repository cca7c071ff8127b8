// The user's text, as the report reads and quotes it.
import { type Segmenting, segmentsOf } from '../pipeline/segments.js';
import type {
  ClassifierPrediction,
  Document,
  MultiLabelPrediction,
  Predicted,
  Range,
  Span,
} from '../text/document.js';
import type { Quoted } from '../training/evidence.js';

/** A tagger's sentence. The spans index its text. */
export interface Tagged {
  document: Document;
  text: string;
  before: Span[];
  after: Span[];
}

/** A classifier's input, as the model reads it. */
export interface Classified {
  document: Document;
  text: string;
  focus: Range | undefined;
  before: ClassifierPrediction | MultiLabelPrediction;
  after: ClassifierPrediction | MultiLabelPrediction;
}

export const overlap = (one: Range, other: Range) => one.start < other.end && other.start < one.end;
export const sameRange = (one: Range, other: Range) => one.start === other.start && one.end === other.end;

/** Hands out a prediction's spans, which are in order, sentence by sentence. */
function dealer({ prediction }: Predicted) {
  const spans = 'spans' in prediction ? prediction.spans : [];
  let next = 0;
  return (offset: number, length: number): Span[] => {
    const first = next;
    while (next < spans.length && spans[next].start < offset + length) next++;
    return spans
      .slice(first, next)
      .map((span) => ({ ...span, start: span.start - offset, end: span.end - offset }));
  };
}

export function* taggedIn({ before, after }: Quoted, how: Segmenting): Generator<Tagged> {
  for (const [index, { document }] of after.entries()) {
    const [earlier, later] = [dealer(before[index]), dealer(after[index])];
    for (const { text, offset } of segmentsOf(document, how))
      yield { document, text, before: earlier(offset, text.length), after: later(offset, text.length) };
  }
}

export function* classifiedIn({ before, after }: Quoted, how: Segmenting): Generator<Classified> {
  for (const [index, { document, prediction }] of after.entries()) {
    const [{ text, focus }] = segmentsOf(document, how);
    const earlier = before[index].prediction;
    if ('scores' in prediction && 'scores' in earlier)
      yield { document, text, focus, before: earlier, after: prediction };
  }
}

/** About `length` characters of a text, around `focus`. It is cut at spaces where there are any near. */
export function windowOn(text: string, focus: Range, length: number): Range {
  const margin = Math.max(0, Math.floor((length - (focus.end - focus.start)) / 2));
  let start = Math.max(0, Math.min(focus.start - margin, text.length - length));
  let end = Math.min(text.length, start + length);
  if (start > 0) start += text.slice(start, Math.min(focus.start, start + 20)).search(/\s/) + 1;
  if (end < text.length)
    end -= /\s\S*$/.exec(text.slice(Math.max(focus.end, end - 20), end))?.[0].length ?? 0;
  const whole = (index: number) => (/[\uDC00-\uDFFF]/.test(text.charAt(index)) ? index - 1 : index);
  return { start: whole(start), end: whole(end) };
}
