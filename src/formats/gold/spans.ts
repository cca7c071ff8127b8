// Spans as a file counts them, to string indices. The count is the one that fits their quoted text or word edges.
import type { LabelledSpan, Range } from '../../text/document.js';
import { Offsets } from '../../text/offsets.js';
import { refuse, type RowPlace } from '../faults.js';
import { mapPaced, type Pace } from '../lists.js';
import type { Entry, GivenSpan } from './entry.js';
import { type Count, partsOf, rangeToIndices, spanOf } from './ranges.js';

/** With `asWritten`, the first count holds, and white space stays. */
export type Marked = Entry & { text: string; spans: GivenSpan[]; asWritten?: boolean };

/** Two characters of one word, in a script that puts spaces between words, or the halves of one character. */
const INSEPARABLE = /^([\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{Mn}\d]{2}|[^\0-\uFFFF])$/u;

/** Tools respell white space in a quotation, and Label Studio writes a line break as a backslash and an n. */
const SPACE = /\s|\\n/g;
const plain = (text: string) => text.normalize('NFKC').toLowerCase().replace(SPACE, '');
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
  const indicesOf = ({ start, end }: Range) => ({ start: offsets.toIndex(start), end: offsets.toIndex(end) });
  const isEdge = (index: number) => index === 0 || !INSEPARABLE.test(text.slice(index - 1, index + 1));
  const isWords = ({ start, end }: Range) =>
    isEdge(start) && isEdge(end) && !/\s/.test(text.charAt(start) + text.charAt(end - 1));
  const fits = (span: GivenSpan) => {
    const [parts, quote] = [partsOf(span).map(moved).map(indicesOf), quoteOf(span)];
    if (parts.some(({ end }) => end > text.length)) return false;
    return quote ? covered(parts, text) === quote : parts.every(isWords);
  };
  return { offsets, moved, fits };
}

/** Of rows that may have the same counts. */
async function findCount(rows: Marked[], pace: Pace): Promise<Count> {
  const [first = { unit: 'index' }, ...others] = rows[0].counts ?? [];
  const judged = others.length > 0 ? rows.filter(({ asWritten }) => !asWritten) : [];
  const fitting = async (count: Count) =>
    (await mapPaced(judged, pace, ({ text, spans }) => spans.map(counter(text, count).fits))).flat();
  const usual = await fitting(first);
  let best = { count: first, gain: 0 };
  for (const count of usual.includes(false) ? others : []) {
    const fits = await fitting(count);
    const mended = fits.filter((fit, index) => fit && !usual[index]).length;
    const gain = mended - 3 * fits.filter((fit, index) => !fit && usual[index]).length;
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
  if (!inside.trim()) return { start, end };
  return { start: end - inside.trimStart().length, end: start + inside.trimEnd().length };
}

const nameOf = ({ name }: GivenSpan, index: number) => name ?? `The span spans[${index}] of this row`;
const placeOf = ({ place }: GivenSpan, row: Marked): RowPlace => (place ? { origin: place } : row);

function placeRow(row: Marked, usual: Count): LabelledSpan[] {
  const { text, spans, counts = [], origin } = row;
  const quoting = spans.filter(quoteOf);
  let chosen = counter(text, usual);
  // A row's own quotations outweigh the rest of its file.
  for (const count of quoting.every(chosen.fits) ? [] : counts) {
    const other = counter(text, count);
    if (quoting.filter(other.fits).length > quoting.filter(chosen.fits).length) chosen = other;
  }
  const { moved, offsets } = chosen;
  const isOwnOutput = origin.predicted === true && spans.every((span) => span.text !== undefined);
  const isExact = row.asWritten === true || isOwnOutput || counts.length === 0 || origin.format === 'anafora';
  return spans.map((span, index) => {
    const [name, place] = [nameOf(span, index), placeOf(span, row)];
    const given = partsOf(span).map((part) => rangeToIndices(moved(part), offsets, name, place));
    const parts = isExact ? given : given.map((part) => trimmed(part, text));
    return spanOf(origin.format === 'brat' ? joinedAcrossLines(parts, text) : parts, span.label);
  });
}

/** Checks each row's spans against its text, and gives them in string indices. */
export async function placeSpans(rows: Marked[], pace: Pace): Promise<LabelledSpan[][]> {
  const placed: LabelledSpan[][] = [];
  for (let start = 0, end = 0; start < rows.length; start = end) {
    const { counts, origin } = rows[start];
    while (end < rows.length && rows[end].counts === counts && rows[end].origin.file === origin.file) end++;
    const alike = rows.slice(start, end);
    const count = await findCount(alike, pace);
    await mapPaced(alike, pace, (row) => placed.push(placeRow(row, count)));
  }
  return placed;
}

/** A quotation may be cut short, or take in the gaps of a span that has some. */
function isMisplaced(given: GivenSpan, placed: LabelledSpan, text: string): boolean {
  const quote = quoteOf(given);
  return quote !== '' && ![partsOf(placed), [placed]].some((parts) => covered(parts, text).startsWith(quote));
}

/** Counts the spans whose own `text` is not what their offsets cover. */
export const countMisplaced = (given: GivenSpan[], placed: LabelledSpan[], text: string) =>
  placed.filter((span, index) => isMisplaced(given[index], span, text)).length;

export function checkGoldSpans(row: Marked, placed: LabelledSpan[]): void {
  for (const [index, span] of row.spans.entries()) {
    const isEmpty = placed[index].start === placed[index].end && row.origin.format !== 'anafora';
    if (!isEmpty && !isMisplaced(span, placed[index], row.text)) continue;
    const fault = isEmpty
      ? 'is empty. Its end must be one past its last character.'
      : 'quotes other text than its offsets cover, whether they count code points or UTF-16, and CRLF as one or two. ' +
        'Check that this is the text that was annotated, and mend the offsets or remove the quotation.';
    throw refuse(`${nameOf(span, index)} ${fault}`, placeOf(span, row));
  }
}
