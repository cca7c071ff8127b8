// How unsure a model is of each word of an input, by which `suggest` chooses.
import { sum } from '../numbers.js';

export interface Candidate {
  /** The model's doubt about each of the input's words. */
  doubts: Map<string, number>;
  /** What labelling it costs, where an ordinary sentence costs 1. */
  cost: number;
  /** Picks go round the strata in turn, so that a rare predicted class is not passed over. */
  stratum: string;
}

/** These models are overconfident on new text. Softened, their near misses show. */
export const SOFTENING = 1.5;

export const entropy = (probabilities: number[]) =>
  -sum(probabilities.map((p) => (p > 0 ? p * Math.log(p) : 0)));
export const wordKey = (word: string) => word.toLowerCase().replace(/\d/g, '0');

export function softenedEntropy(probabilities: number[]): number {
  const softened = probabilities.map((p) => p ** (1 / SOFTENING));
  return entropy(softened.map((p) => p / sum(softened)));
}
