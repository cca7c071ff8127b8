// An interval for an F1 from very few documents, where the bootstrap's is too narrow and has no width at 0 or 1.
// It is Wilson's, for the number of independent cases that the jackknife's variance implies (Korn and Graubard 1998).
import { sum } from '../numbers.js';
import type { Counts } from './metrics.js';
import { addTo, f1Of, type Meant, type Tally } from './tallies.js';

/** The 97.5% point of Student's t, by the first terms of its series. */
const tFor = (freedom: number) => 1.96 + 2.38 / freedom + 2.8 / freedom ** 2 + 2.6 / freedom ** 3;

/** It needs two tallies. */
export function intervalOf(tallies: Tally[], meant: Meant): [low: number, high: number] {
  const totals = new Map<string, Counts>();
  for (const tally of tallies) addTo(totals, tally);
  const [f1, count] = [f1Of(totals, meant), tallies.length];
  const without = tallies.map((tally) => {
    addTo(totals, tally, -1);
    const own = f1Of(totals, meant);
    addTo(totals, tally);
    return own;
  });
  const mean = sum(without) / count;
  const variance = (sum(without.map((own) => (own - mean) ** 2)) * (count - 1)) / count;
  const meantCounts = [...totals].filter(([label]) => (meant.positive ?? label) === label);
  const most = sum(meantCounts.map(([, { gold, predicted }]) => (gold + predicted) / 2));
  const cases = Math.min(most, variance > 1e-12 && f1 * (1 - f1) > 0 ? (f1 * (1 - f1)) / variance : most);
  if (cases === 0) return [0, 1];
  const spread = tFor(count - 1) ** 2 / cases;
  const half = Math.sqrt(spread * f1 * (1 - f1) + spread ** 2 / 4);
  const end = (side: number) => (f1 + spread / 2 + side * half) / (1 + spread);
  return [Math.max(0, Math.min(f1, end(-1))), Math.min(1, Math.max(f1, end(1)))];
}
