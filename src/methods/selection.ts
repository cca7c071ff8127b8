// Choosing among candidates. Doubt is spread over words, and each pick is the input that covers the most of the doubt
// that is left. So the picks are uncertain, typical of the text, and unlike each other.
import { pacer } from '../pace.js';
import type { Candidate } from '../tasks/index.js';

/** The share of a word's doubt that is left after one more example of it. */
const LEFT_AFTER_EXAMPLE = 0.5;

/** Indices into `candidates`, the most useful first. */
export async function selectDiverse(
  candidates: Candidate[],
  count: number,
  signal: AbortSignal | undefined,
): Promise<number[]> {
  const totals = new Map<string, number>();
  const strata = new Map<string, Set<number>>();
  for (const [index, { doubts, stratum }] of candidates.entries()) {
    for (const [word, doubt] of doubts) totals.set(word, (totals.get(word) ?? 0) + doubt);
    strata.set(stratum, (strata.get(stratum) ?? new Set<number>()).add(index));
  }
  // A word that is doubted all over the text is worth more than one that is doubted once.
  const worth = new Map([...totals].map(([word, total]) => [word, Math.sqrt(1 + total)]));
  const gainOf = ({ doubts, cost }: Candidate) => {
    let gain = 0;
    for (const [word, doubt] of doubts) gain += doubt * (worth.get(word) ?? 0);
    return gain / cost;
  };
  // Gains only fall, so one that was low when last computed need not be computed again.
  const bounds = candidates.map(gainOf);
  const pace = pacer(signal);
  const picks: number[] = [];
  while (picks.length < Math.min(count, candidates.length)) {
    for (const left of strata.values()) {
      let best: number | undefined;
      for (const index of left) {
        if (best !== undefined && bounds[index] <= bounds[best]) continue;
        bounds[index] = gainOf(candidates[index]);
        if (best === undefined || bounds[index] > bounds[best]) best = index;
      }
      if (best === undefined || picks.length === count) continue;
      picks.push(best);
      left.delete(best);
      for (const word of candidates[best].doubts.keys())
        worth.set(word, (worth.get(word) ?? 0) * LEFT_AFTER_EXAMPLE);
      await pace();
    }
  }
  return picks;
}
