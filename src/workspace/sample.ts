import { sum } from '../numbers.js';
import { readBlocks, type Reader } from '../pipeline/blocks.js';
import type { CutOut } from '../pipeline/segments.js';
import type { Segment } from '../pipeline/sequences.js';
import type { Advance } from '../progress.js';
import { Random } from '../random.js';
import type { Hint } from '../tasks/hints.js';
import type { Team } from '../team.js';
import type { Document, Documents, LabelledSpan } from '../text/document.js';
import { Sweep } from '../text/ranges.js';

export interface Sampling {
  tokens: number;
  seed: number;
  /** Longer sentences are passed over. */
  mostSentenceTokens: number | null;
  /** The sample grows to hold matches of each hint. */
  hintsOn?: ((segment: Segment) => Hint[]) | undefined;
}

const MATCHES_PER_HINT = 8;

interface Place {
  start: number;
  whole: boolean;
}

export interface Sample {
  /** In the corpus's order. A tagger's are single sentences, each with the gold that starts in it. */
  documents: Document[];
  /** Where each starts in the document that it is from, and whether it is all of that. */
  places: Place[];
  whole: { documents: number; sentences: number; tokens: number };
}

interface Candidate {
  key: number;
  order: number;
  tokens: number;
  place: Place;
  document: Document;
}

/** The candidates with the lowest keys, up to the one that fills the budget. */
function trimmed(candidates: Candidate[], budget: number): Candidate[] {
  let left = budget;
  return candidates.sort((a, b) => a.key - b.key).filter(({ tokens }) => (left -= tokens) + tokens > 0);
}

/** Every hint gets one of its matches, and then more, in turns, until they fill another budget. */
function withMatches(sample: Candidate[], matches: Candidate[][], budget: number): Candidate[] {
  const chosen = new Set(sample);
  let left = budget;
  for (let turn = 0; turn < MATCHES_PER_HINT; turn++) {
    for (const match of matches.flatMap((own) => own.at(turn) ?? [])) {
      if (chosen.has(match) || (turn > 0 && left <= 0)) continue;
      chosen.add(match);
      left -= match.tokens;
    }
  }
  return [...chosen];
}

function sentenceOf(
  { spans, ...document }: Document,
  sweep: Sweep<LabelledSpan>,
  text: string,
  offset: number,
): CutOut {
  const moved = <Part extends { start: number; end: number }>(part: Part) => ({
    ...part,
    start: Math.min(text.length, part.start - offset),
    end: Math.min(text.length, part.end - offset),
  });
  const own = sweep
    .touching({ start: offset, end: offset + text.length })
    .filter(({ start }) => start >= offset)
    .map((span) => ({ ...moved(span), ...(span.fragments && { fragments: span.fragments.map(moved) }) }));
  // A slice would keep its whole document in memory.
  return { ...document, text: structuredClone(text), cutOut: true, ...(spans && { spans: own }) };
}

/** A uniform sample of sentences, or of a classifier's inputs, in one pass and in memory bounded by its size. */
export async function sampleDocuments(
  documents: Documents,
  reader: Reader,
  { tokens: budget, seed, mostSentenceTokens, hintsOn }: Sampling,
  advance?: Advance,
  team?: Team,
): Promise<Sample> {
  const random = new Random(seed);
  const whole = { documents: 0, sentences: 0, tokens: 0 };
  let candidates: Candidate[] = [];
  /** Of each hint, those with the lowest keys. */
  const matches = new Map<Hint, Candidate[]>();
  let held = 0;
  let highestKey = 1;
  let sweep: Sweep<LabelledSpan> | undefined;
  for await (const { parts, tokenized } of readBlocks(documents, reader, team)) {
    let [segment, sequence] = [0, 0];
    for (const { document, segments, last } of parts) {
      whole.documents += Number(last);
      sweep ??= new Sweep(document.spans ?? []);
      for (const each of segments) {
        const { text, offset } = each;
        const windows = tokenized.sequenceCounts[segment++];
        const tokens = sum(tokenized.tokenCounts.subarray(sequence, (sequence += windows)));
        if (windows === 0) continue;
        const [key, order] = [random.fraction(), whole.sentences++];
        if (tokens - 2 * windows > (mostSentenceTokens ?? Infinity)) continue;
        const wanting = [...new Set(hintsOn?.(each))].filter(
          (hint) => key < (matches.get(hint)?.at(MATCHES_PER_HINT - 1)?.key ?? 1),
        );
        if (key > highestKey && wanting.length === 0) continue;
        const own = reader.units ? sentenceOf(document, sweep, text, offset) : document;
        const place = { start: offset, whole: own.text.length === document.text.length };
        const candidate = { key, order, tokens, place, document: own };
        for (const hint of wanting) {
          const lowest = [...(matches.get(hint) ?? []), candidate].sort((a, b) => a.key - b.key);
          matches.set(hint, lowest.slice(0, MATCHES_PER_HINT));
        }
        if (key > highestKey) continue;
        candidates.push(candidate);
        held += tokens;
      }
      if (last) sweep = undefined;
    }
    whole.tokens += tokenized.tokens.length;
    advance?.(tokenized.tokens.length);
    if (held <= 2 * budget) continue;
    candidates = trimmed(candidates, budget);
    held = sum(candidates.map(({ tokens }) => tokens));
    highestKey = candidates[candidates.length - 1].key;
  }
  const chosen = withMatches(trimmed(candidates, budget), [...matches.values()], budget).sort(
    (a, b) => a.order - b.order,
  );
  return {
    documents: chosen.map(({ document }) => document),
    places: chosen.map(({ place }) => place),
    whole,
  };
}
