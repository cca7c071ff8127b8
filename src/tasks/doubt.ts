// How unsure a model is of each word of an input, by which `suggest` chooses.
import { sum } from '../numbers.js';
import { UNSPACED } from '../text/patterns.js';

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

/** In words. A longer input costs more to label. */
export const ORDINARY_LENGTH = 50;

/** With no model to ask, names and terms are likeliest in words that are capitalised, long, or have digits. */
export function noveltyOf(text: string): Candidate {
  // Scripts without spaces have a word for each letter or two.
  const words = text.match(new RegExp(`[${UNSPACED}]{1,2}|[\\p{L}\\p{M}\\p{N}]+`, 'gu')) ?? [];
  const doubts = new Map<string, number>();
  for (const [index, word] of words.entries()) {
    const standsOut = /\p{Lu}|\d/u.test(index === 0 ? word.slice(1) : word);
    const doubt = standsOut ? 1 : Math.min(1, (word.length / 10) ** 2);
    doubts.set(wordKey(word), Math.max(doubts.get(wordKey(word)) ?? 0, doubt));
  }
  return { doubts, cost: Math.max(1, words.length / ORDINARY_LENGTH), stratum: '' };
}
