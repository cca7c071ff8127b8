// The paired bootstrap (Efron and Tibshirani 1993): both systems are scored on the same resampled units.
import { pacer } from '../pace.js';
import { Random } from '../random.js';
import type { Document, LabelledSpan } from '../text/document.js';
import type { Labels } from '../text/labels.js';
import { splitSentences } from '../text/sentences.js';
import type { Counts } from './metrics.js';
import type { Scorer } from './scorer.js';
import { addTo, f1Of, type Meant, type Tally, tallyOf } from './tallies.js';

export interface Pair {
  document: Document;
  before: Labels;
  after: Labels;
}

export interface Interval {
  /** Holds 95% of the resampled differences in F1. */
  interval: [low: number, high: number];
  resampled: 'documents' | 'sentences';
}

/** With fewer gold labels than this, an interval is too narrow to be believed. */
export const FEWEST_GOLD = 20;
const RESAMPLES = 1000;
/** Sentences of one document are not independent, but with fewer documents than this there is nothing else. */
const ENOUGH_DOCUMENTS = 20;

function* bySentence(pair: Pair): Generator<Pair> {
  const { document, before, after } = pair;
  if (!before.spans || !after.spans || document.words) {
    yield pair;
    return;
  }
  const ends = Array.from(splitSentences(document.text), ({ end }) => end).slice(0, -1);
  const spread = (spans: readonly LabelledSpan[]) => {
    const buckets = Array.from({ length: ends.length + 1 }, (): LabelledSpan[] => []);
    let sentence = 0;
    for (const span of spans.toSorted((a, b) => a.start - b.start)) {
      while (sentence < ends.length && ends[sentence] <= span.start) sentence++;
      buckets[sentence].push(span);
    }
    return buckets;
  };
  const [gold, first, second] = [document.spans ?? [], before.spans, after.spans].map(spread);
  for (const [index, spans] of gold.entries()) {
    yield {
      document: { ...document, spans },
      before: { spans: first[index] },
      after: { spans: second[index] },
    };
  }
}

export async function pairedBootstrap(
  pairs: Pair[],
  newScorer: () => Scorer,
  headline: Meant,
  signal: AbortSignal | undefined,
): Promise<Interval> {
  const pace = pacer(signal);
  const units: Record<'before' | 'after', Tally>[] = [];
  for (const pair of pairs) {
    for (const unit of pairs.length < ENOUGH_DOCUMENTS ? bySentence(pair) : [pair]) {
      const tally = (side: 'before' | 'after') => tallyOf(newScorer(), unit.document, unit[side]);
      units.push({ before: tally('before'), after: tally('after') });
      await pace();
    }
  }
  const random = new Random(0);
  const differences = new Float64Array(RESAMPLES);
  for (let round = 0; round < RESAMPLES; round++) {
    const [before, after] = [new Map<string, Counts>(), new Map<string, Counts>()];
    for (let draw = 0; draw < units.length; draw++) {
      const unit = units[random.below(units.length)];
      addTo(before, unit.before);
      addTo(after, unit.after);
    }
    differences[round] = f1Of(after, headline) - f1Of(before, headline);
    await pace();
  }
  differences.sort();
  const tail = RESAMPLES * 0.025;
  return {
    interval: [differences[tail], differences[RESAMPLES - 1 - tail]],
    resampled: units.length > pairs.length ? 'sentences' : 'documents',
  };
}
