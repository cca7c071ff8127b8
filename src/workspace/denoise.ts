import type { Document } from '../text/document.js';

function endOfLines(text: string, lines: number): number | undefined {
  const lineEnd = /\r\n?|\n/g;
  for (let line = 0; line < lines; line++) if (!lineEnd.test(text)) return undefined;
  return lineEnd.lastIndex;
}

/**
 * BLCUFIGHT, section 2.2.1: blanks a document's first lines, so that offsets stay those of the whole file. One
 * with no more lines than that, or with a target, is left whole.
 */
export function denoised(document: Document, lines: number): Document {
  const { text, spans, target } = document;
  const end = endOfLines(text, lines);
  if (!end || target || !/\S/.test(text.slice(end))) return document;
  const rest = spans && { spans: spans.filter(({ start }) => start >= end) };
  return { ...document, text: ' '.repeat(end) + text.slice(end), ...rest };
}
