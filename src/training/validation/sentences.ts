// Gold is cross-validated sentence by sentence, and scored in its documents.
import { countFrom } from '../../numbers.js';
import type { Reader } from '../../pipeline/blocks.js';
import type { Random } from '../../random.js';
import type { Document, LabelledSpan, Predicted, Prediction, Span } from '../../text/document.js';
import { sampleDocuments } from '../../workspace/sample.js';
import type { Foldable } from './folds.js';

/** A tagger's sentence, or a classifier's input. */
export interface Sentence extends Foldable {
  document: Document;
  /** Where it starts in its parent. */
  start: number;
}

/** Of complete gold and of partial gold, each. */
const MOST_SENTENCES = 240;

/** CoNLL's text has spaces that the same sentence has not elsewhere, and a target's markers may be in the text. */
export function keyOf({ text }: Document, { markers }: Reader): string {
  return markers.reduce((left, marker) => left.replaceAll(marker, ''), text).replace(/\s+/g, '');
}

/** A sample, in the gold's order. */
export async function sentencesOf(gold: Document[], reader: Reader, random: Random): Promise<Sentence[]> {
  // A sentence keeps its document's `origin`, by which it is traced back.
  const traced = gold.map((document) => ({ ...document, origin: { ...document.origin } }));
  const parents = new Map(traced.map(({ origin }, index) => [origin, index]));
  const every = { tokens: Number.MAX_SAFE_INTEGER, seed: 0, mostSentenceTokens: null };
  const { documents, places } = await sampleDocuments(traced, reader, every);
  const isScored = (index: number) => documents[index].complete !== false;
  const order = [...random.shuffled(countFrom(0, documents.length))];
  const chosen = [true, false].flatMap((scored) =>
    order.filter((index) => isScored(index) === scored).slice(0, MOST_SENTENCES),
  );
  return chosen
    .sort((a, b) => a - b)
    .map((index) => {
      const document = documents[index];
      return {
        ...{ document, start: places[index].start, parent: parents.get(document.origin) ?? 0 },
        ...{ key: keyOf(document, reader), stratum: document.label ?? '', scored: isScored(index) },
      };
    });
}

function moved<Own extends LabelledSpan>(span: Own, by: number): Own {
  const fragments = span.fragments?.map(({ start, end }) => ({ start: start + by, end: end + by }));
  return { ...span, start: span.start + by, end: span.end + by, ...(fragments && { fragments }) };
}

/** Each document with the gold of these sentences alone, and with the predictions on them. */
export function inDocuments(gold: Document[], sentences: Sentence[], predictions: Prediction[]): Predicted[] {
  const rows = new Map<number, Predicted>();
  const spans = new Map<number, { marked: LabelledSpan[]; found: Span[] }>();
  for (const [index, { document, parent, start }] of sentences.entries()) {
    const prediction = predictions[index];
    if (!('spans' in prediction)) {
      rows.set(parent, { document, prediction });
      continue;
    }
    const { marked, found } = spans.get(parent) ?? { marked: [], found: [] };
    for (const span of document.spans ?? []) marked.push(moved(span, start));
    for (const span of prediction.spans) found.push(moved(span, start));
    spans.set(parent, { marked, found });
    rows.set(parent, {
      document: { ...gold[parent], spans: marked },
      prediction: { ...prediction, spans: found },
    });
  }
  return [...rows.values()];
}
