import type { Document, LabelledSpan, Range } from '../../text/document.js';
import { splitSentences } from '../../text/sentences.js';
import { unstorable } from '../faults.js';
import { storable } from '../sinks.js';

/** A run of letters and digits, or any other character with what is attached to it. */
const TOKEN = /[\p{L}\p{N}\p{M}]+|\S(?:[\p{M}\p{Emoji_Modifier}]|\u200D\S){0,50}/gu;

/** The sentences of free text. A span's ends cut a word, and a span holds its sentence together. */
function tokenize(text: string, spans: LabelledSpan[]): Range[][] {
  const starts = new Set(Array.from(splitSentences(text), ({ start }) => start));
  const sentences: Range[][] = [];
  let reached = 0;
  const addUpTo = (end: number, inSpan: boolean) => {
    let first = true;
    for (const match of text.slice(reached, end).matchAll(TOKEN)) {
      const start = reached + match.index;
      if (sentences.length === 0 || (starts.has(start) && (first || !inSpan))) sentences.push([]);
      sentences[sentences.length - 1].push({ start, end: start + match[0].length });
      first = false;
    }
    reached = end;
  };
  for (const { start, end } of spans) {
    addUpTo(start, false);
    addUpTo(end, true);
  }
  addUpTo(text.length, false);
  return sentences;
}

/** `token<TAB>tag` lines in BIO. `onInexact` is told of a span that is not made of whole given words. */
export function formatConll({ text, words }: Document, given: LabelledSpan[], onInexact: () => void): string {
  const spans = given.toSorted((a, b) => a.start - b.start);
  if (spans.some(({ label }) => /[\t\r\n]/.test(label)))
    throw unstorable('A label holds a tab or line break', 'CoNLL');
  if (words) {
    const [starts, ends] = [new Set(words.map(({ start }) => start)), new Set(words.map(({ end }) => end))];
    if (spans.some(({ start, end }) => !starts.has(start) || !ends.has(end))) onInexact();
  }
  let lines = words ? '' : '-DOCSTART-\tO\n\n';
  let next = 0;
  let opened: LabelledSpan | undefined;
  for (const sentence of words ? [words] : tokenize(text, spans)) {
    for (const { start, end } of sentence) {
      while (next < spans.length && spans[next].end <= start) next++;
      const span = next < spans.length && spans[next].start < end ? spans[next] : undefined;
      const tag = span ? `${span === opened ? 'I' : 'B'}-${span.label}` : 'O';
      lines += `${text.slice(start, end).replace(/[\t\r\n]/g, ' ')}\t${tag}\n`;
      opened = span;
    }
    lines += '\n';
  }
  return storable(lines, 'CoNLL');
}
