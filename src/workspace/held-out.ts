// A score on text whose gold was trained on would flatter the model, so such text is taken out of `dev` and `test`.
import type { Warn } from '../errors.js';
import { counted } from '../text/display.js';
import type { Document, Range } from '../text/document.js';
import { hasLabels } from '../text/labels.js';
import { splitSentences } from '../text/sentences.js';

/** CoNLL's text has spaces that the same sentence has not elsewhere. */
const keyOf = (text: string) => text.replace(/\s+/g, '');

/** A classifier's inputs differ by their targets too, and those may be marked in the text or by offsets. */
function wholeKey({ text, target }: Document): string {
  if (!target) return keyOf(text);
  return keyOf(
    `${text.slice(0, target.start)}<e>${text.slice(target.start, target.end)}</e>${text.slice(target.end)}`,
  );
}

/** Offsets stay those of the whole document. */
function blanked(document: Document, ranges: Range[]): Document {
  let [text, end] = ['', 0];
  const gone = new Uint8Array(document.text.length);
  for (const range of ranges) {
    text += document.text.slice(end, range.start) + ' '.repeat(range.end - range.start);
    gone.fill(1, range.start, (end = range.end));
  }
  const spans = document.spans?.filter((span) => !gone.subarray(span.start, span.end).includes(1));
  return { ...document, text: text + document.text.slice(end), spans };
}

/** A tagger's gold may be whole documents on one side, and their sentences on the other. */
export function withoutTrained(held: readonly Document[], trained: readonly Document[]) {
  const seen = new Set<string>();
  for (const document of trained) {
    const { text, spans } = document;
    seen.add(wholeKey(document));
    if (spans) for (const { start, end } of splitSentences(text)) seen.add(keyOf(text.slice(start, end)));
  }
  const left = { documents: 0, sentences: 0 };
  const documents = held.flatMap((document) => {
    const { text, spans, words } = document;
    const sentences = spans && !words ? [...splitSentences(text)] : [];
    const known = sentences.filter(({ start, end }) => seen.has(keyOf(text.slice(start, end))));
    if (seen.has(wholeKey(document)) || (known.length > 0 && known.length === sentences.length)) {
      left.documents++;
      return [];
    }
    left.sentences += known.length;
    return [known.length > 0 ? blanked(document, known) : document];
  });
  return { documents, left };
}

/** What is left of `dev` or `test`, if anything. */
export function heldOut(
  name: string,
  held: Document[] | undefined,
  trained: Document[] | undefined,
  warn: Warn,
): Document[] | undefined {
  if (!held || !trained) return held;
  const { documents, left } = withoutTrained(held, trained);
  if (left.documents + left.sentences === 0) return held;
  if (!documents.some(hasLabels)) {
    warn(`All of ${name} is also trained on, so it was not used. Give other documents as ${name}.`);
    return undefined;
  }
  const parts = [counted(left.documents, 'document'), counted(left.sentences, 'sentence')];
  const what = parts.filter((part) => !part.startsWith('0')).join(' and ');
  warn(`Left out of ${name}, since the same text is trained on with its gold: ${what}.`);
  return documents;
}
