// What gold shows of how its text must be read. A model keeps this, to read new text as it was taught.
import type { Reader } from '../pipeline/blocks.js';
import { HAS_UNSPACED } from '../pipeline/mend.js';
import type { Document } from '../text/document.js';
import { UNSPACED } from '../text/patterns.js';
import { Sweep } from '../text/ranges.js';
import { splitSentences } from '../text/sentences.js';

/** A type runs on if at least this share of its entities do. Fewer may be wraps that were taken for ends. */
const RUNNING_ON = 0.1;
const SPACED = new RegExp(`[${UNSPACED}] [${UNSPACED}]`, 'gu');
const ADJACENT = new RegExp(`[${UNSPACED}]{2}`, 'gu');

/** The types that go on over a line's end, as addresses do, more often than a new one starts there, as in a list. */
function typesThatRunOn(gold: readonly Document[]): string[] {
  const counts = new Map<string, { all: number; whole: number; listed: number }>();
  const countsOf = (label: string) => {
    const own = counts.get(label) ?? { all: 0, whole: 0, listed: 0 };
    counts.set(label, own);
    return own;
  };
  for (const { text, spans = [], words } of gold) {
    for (const { label } of spans) countsOf(label).all++;
    if (words || spans.length === 0) continue;
    const sweep = new Sweep(spans.filter(({ fragments }) => !fragments));
    let reached = 0;
    for (const { start, end, newLine } of splitSentences(text)) {
      const near = newLine && reached > 0 ? sweep.touching({ start: reached - 1, end: start + 1 }) : [];
      for (const span of near.filter((each) => each.start < reached)) {
        if (span.end > start) countsOf(span.label).whole++;
        else if (near.some((next) => next.start >= reached && next.label === span.label))
          countsOf(span.label).listed++;
      }
      reached = end;
    }
  }
  return [...counts]
    .filter(([, { all, whole, listed }]) => whole > listed && whole >= RUNNING_ON * all)
    .map(([label]) => label);
}

/** Whether a corpus's tokens were joined with spaces. Thai has some of its own, far apart. */
function isSpaced(gold: readonly Document[]): boolean {
  const count = (pattern: RegExp) =>
    gold.reduce((sum, { text }) => sum + (text.match(pattern)?.length ?? 0), 0);
  return 4 * count(SPACED) > count(ADJACENT);
}

/** The reader of a model that is trained on this gold. One that is not `bare` is respaced only if its gold needs it. */
export function readerFor(reader: Reader, gold: readonly Document[], bare: boolean): Reader {
  if (reader.cuts === 1) return reader;
  const respaced = bare ? gold.some(({ text }) => HAS_UNSPACED.test(text)) : isSpaced(gold);
  const runOn = [...new Set([...(reader.runOn ?? []), ...typesThatRunOn(gold)])].sort();
  return { ...reader, ...(respaced && { respaced }), ...(runOn.length > 0 && { runOn }) };
}
