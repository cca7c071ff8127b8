// Spans as a person can type them in a cell: Rain since [June](Month-Of-Year).
import type { LabelledSpan, Range } from '../../text/document.js';

const TOKEN = /\\([[\]()\\])|\[|\]\(((?:\\.|[^()\\\r\n]){1,200})\)/g;

const escapeText = (text: string) => text.replace(/[[\]\\]/g, '\\$&');

/** The spans must not overlap. */
export function formatMarkup(text: string, spans: readonly LabelledSpan[]): string {
  let [marked, reached] = ['', 0];
  for (const { start, end, label } of spans.toSorted((a, b) => a.start - b.start)) {
    const name = label.replace(/[()\\]/g, '\\$&');
    marked += `${escapeText(text.slice(reached, start))}[${escapeText(text.slice(start, end))}](${name})`;
    reached = end;
  }
  return marked + escapeText(text.slice(reached));
}

export const formatTarget = (text: string, target: Range) =>
  formatMarkup(text, [{ ...target, label: 'target' }]);

/** A bracket that is no part of a mark is text. */
function unmark(marked: string): { plain: string; spans: LabelledSpan[] } {
  const spans: LabelledSpan[] = [];
  // What is pending comes after the last mark, or from the last opening bracket on.
  let [plain, pending, open, reached] = ['', '', false, 0];
  for (const match of marked.matchAll(TOKEN)) {
    const label = match.at(2);
    pending += marked.slice(reached, match.index);
    reached = match.index + match[0].length;
    if (match[0] === '[') {
      [plain, pending, open] = [plain + pending, '[', true];
    } else if (open && label !== undefined) {
      const start = plain.length;
      [plain, pending, open] = [plain + pending.slice(1), '', false];
      spans.push({ start, end: plain.length, label: label.replace(/\\(.)/g, '$1').trim() });
    } else {
      pending += match.at(1) ?? match[0];
    }
  }
  return { plain: plain + pending + marked.slice(reached), spans };
}

/** The marked spans in `text`, or undefined if more than marks and white space differ between the two. */
export function parseMarkup(marked: string, text: string): LabelledSpan[] | undefined {
  if (marked === text) return [];
  const { plain, spans } = unmark(marked);
  const isBlank = (character: string) => /\s/.test(character);
  const placed: LabelledSpan[] = [];
  let [from, to] = [0, 0];
  /** Walks both texts up to an index of `plain`, and gives the range in `text` of what was not blank. */
  const walk = (limit: number): Range | undefined => {
    let start: number | undefined;
    for (; from < limit; from++) {
      if (isBlank(plain[from])) continue;
      while (to < text.length && isBlank(text[to])) to++;
      if (plain[from] !== text[to]) return undefined;
      start ??= to;
      to++;
    }
    return { start: start ?? to, end: to };
  };
  for (const { start, end, label } of spans) {
    const range = walk(start) && walk(end);
    if (!range) return undefined;
    placed.push({ ...range, label });
  }
  return walk(plain.length) && !text.slice(to).trim() ? placed : undefined;
}
