// Spans as a file counts them, to string indices. The count is the one that fits their quoted text or word edges.
import { AcclimateError } from '../../errors.js';
import { pacer } from '../../pace.js';
import type { LabelledSpan, Range } from '../../text/document.js';
import { Offsets } from '../../text/offsets.js';
import { type Entry, type GivenSpan, nameOf } from './entry.js';
import { type Count, partsOf, rangeToIndices, spanOf } from './ranges.js';

export type Marked = Pick<Entry, 'counts' | 'origin' | 'index'> & {
  text: string;
  spans: GivenSpan[];
  /** The first count holds, and white space stays. */
  asWritten?: boolean;
};

/** Two characters of one word, in a script that puts spaces between words, or the halves of one character. */
const INSEPARABLE = /^([\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{Mn}\d]{2}|[^\0-\uFFFF])$/u;

/** Tools respell white space in a quotation, and Label Studio writes a line break as a backslash and an n. */
const plain = (text: string) =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\s|\\n/g, '');
const quoteOf = ({ text }: GivenSpan) => (typeof text === 'string' ? plain(text) : '');
const covered = (parts: Range[], text: string) =>
  plain(parts.map(({ start, end }) => text.slice(start, end)).join(''));

function counter(text: string, { unit, shift = 0, inclusive = false }: Count) {
  const offsets =
    unit === 'browser'
      ? new Offsets(text.replace(/[\uD800-\uDFFF]/g, 'x'), 'anafora')
      : new Offsets(text, unit);
  const moved = ({ start, end }: Range) => ({
    start: Math.max(0, start - shift),
    end: end - shift + Number(inclusive),
  });
  const isEdge = (index: number) => index === 0 || !INSEPARABLE.test(text.slice(index - 1, index + 1));
  const fits = (span: GivenSpan) => {
    const parts = partsOf(span)
      .map(moved)
      .map(({ start, end }) => ({ start: offsets.toIndex(start), end: offsets.toIndex(end) }));
    if (parts.some(({ end }) => end > text.length)) return false;
    if (quoteOf(span)) return covered(parts, text) === quoteOf(span);
    return parts.every(
      ({ start, end }) =>
        isEdge(start) && isEdge(end) && !/\s/.test(text.charAt(start) + text.charAt(end - 1)),
    );
  };
  return { offsets, moved, fits };
}

/** Of rows that may have the same counts. */
async function findCount(rows: Marked[], pace: ReturnType<typeof pacer>): Promise<Count> {
  const fitting = async (count: Count) => {
    const all: boolean[] = [];
    for (const { text, spans } of rows.filter(({ asWritten }) => !asWritten)) {
      const { fits } = counter(text, count);
      for (const span of spans) all.push(fits(span));
      await pace();
    }
    return all;
  };
  const [first, ...others] = rows[0].counts;
  const usual = others.length > 0 ? await fitting(first) : [];
  let best = { count: first, gain: 0 };
  for (const count of usual.includes(false) ? others : []) {
    const fits = await fitting(count);
    const mended = fits.filter((fit, index) => fit && !usual[index]).length;
    const broken = fits.filter((fit, index) => !fit && usual[index]).length;
    const gain = mended - 3 * broken;
    if (mended >= (count.proof ?? 1) && gain > best.gain) best = { count, gain };
  }
  return best.count;
}

/** brat cuts an entity at each line break. */
function joinedAcrossLines(parts: Range[], text: string): Range[] {
  const joined: Range[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    const gap = last ? text.slice(last.end, part.start) : '';
    if (last && /[\r\n]/.test(gap) && !gap.trim()) last.end = part.end;
    else joined.push({ ...part });
  }
  return joined;
}

/** A selection made with the mouse often takes in a space. */
function trimmed({ start, end }: Range, text: string): Range {
  const inside = text.slice(start, end);
  return inside.trim()
    ? { start: end - inside.trimStart().length, end: start + inside.trimEnd().length }
    : { start, end };
}

const spanName = (row: Marked, index: number) =>
  row.spans[index].name ?? `The span spans[${index}] of ${nameOf(row)}`;

function placeRow(row: Marked, usual: Count): LabelledSpan[] {
  const { text, spans, counts, origin } = row;
  const quoting = spans.filter(quoteOf);
  let chosen = counter(text, usual);
  // A row's own quotations outweigh the rest of its file.
  for (const count of quoting.every(chosen.fits) ? [] : counts) {
    const other = counter(text, count);
    if (quoting.filter(other.fits).length > quoting.filter(chosen.fits).length) chosen = other;
  }
  const isOwnOutput = origin.predicted === true && spans.every((span) => span.text !== undefined);
  const isExact = row.asWritten === true || isOwnOutput || counts.length === 1 || origin.format === 'anafora';
  return spans.map((span, index) => {
    const parts = partsOf(span)
      .map((part) =>
        rangeToIndices(chosen.moved(part), chosen.offsets, spanName(row, index), span.place ?? origin),
      )
      .map((part) => (isExact ? part : trimmed(part, text)));
    return spanOf(origin.format === 'brat' ? joinedAcrossLines(parts, text) : parts, span.label);
  });
}

/** Checks each row's spans against its text, and gives them in string indices. */
export async function placeSpans(rows: Marked[], signal: AbortSignal | undefined): Promise<LabelledSpan[][]> {
  const pace = pacer(signal);
  const placed: LabelledSpan[][] = [];
  for (let start = 0, end = 0; start < rows.length; start = end) {
    const { counts, origin } = rows[start];
    while (rows.at(end)?.counts === counts && rows[end].origin.file === origin.file) end++;
    const alike = rows.slice(start, end);
    const count = await findCount(alike, pace);
    for (const row of alike) {
      placed.push(placeRow(row, count));
      await pace();
    }
  }
  return placed;
}

/** A quotation may be cut short, or take in the gaps of a span that has some. */
function isMisplaced(given: GivenSpan, placed: LabelledSpan, text: string): boolean {
  const quote = quoteOf(given);
  return quote !== '' && ![partsOf(placed), [placed]].some((parts) => covered(parts, text).startsWith(quote));
}

/** Counts the spans whose own `text` is not what their offsets cover. */
export function countMisplaced(given: GivenSpan[], placed: LabelledSpan[], text: string): number {
  return placed.filter((span, index) => isMisplaced(given[index], span, text)).length;
}

export function checkGoldSpans(row: Marked, placed: LabelledSpan[]): void {
  for (const [index, span] of placed.entries()) {
    const isEmpty = span.start === span.end && row.origin.format !== 'anafora';
    if (!isEmpty && !isMisplaced(row.spans[index], span, row.text)) continue;
    const fault = isEmpty
      ? 'is empty. Its end must be one past its last character.'
      : 'quotes other text than its offsets cover, whether they count code points or UTF-16, and CRLF as one or two. ' +
        'Check that this is the text that was annotated, and mend the offsets or remove the quotation.';
    throw new AcclimateError(
      'INPUT_INVALID',
      `${spanName(row, index)} ${fault}`,
      row.spans[index].place ?? row.origin,
    );
  }
}
