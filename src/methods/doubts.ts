// How unsure a model is of each word of each input.
import type { Block } from '../pipeline/blocks.js';
import { unitsByPart } from '../tasks/tagging/constraints.js';
import type { Predicted } from '../pipeline/outputs.js';
import { softmax } from '../pipeline/probabilities.js';
import { sum } from '../pipeline/sequences.js';
import type { Document } from '../text/document.js';
import type { Candidate } from './selection.js';

/** These models are overconfident on new text. Softened, their near misses show. */
const SOFTENING = 1.5;
/** In units. A longer input costs more to label. */
const ORDINARY_LENGTH = 50;
/** Of a classifier's target, the words so near are the likely cues. */
const NEAR_WORDS = 6;

const entropy = (probabilities: number[]) => -sum(probabilities.map((p) => (p > 0 ? p * Math.log(p) : 0)));
const keyOf = (word: string) => word.toLowerCase().replace(/\d/g, '0');

/** `logits` are [units, tags], at temperature 1. Each document must be one sentence. */
export function* taggerDoubts(
  block: Block,
  logits: Float32Array,
  tags: number,
): Generator<[Document, Candidate]> {
  const soft = logits.map((logit) => logit / SOFTENING);
  for (const { document, first, ranges } of unitsByPart(block)) {
    if (ranges.length === 0) continue;
    const doubts = new Map<string, number>();
    ranges.forEach(({ start, end }, index) => {
      const word = keyOf(document.text.slice(start, end));
      const doubt = entropy(softmax(soft.subarray((first + index) * tags, (first + index + 1) * tags)));
      doubts.set(word, Math.max(doubts.get(word) ?? 0, doubt));
    });
    yield [document, { doubts, cost: Math.max(1, ranges.length / ORDINARY_LENGTH), stratum: '' }];
  }
}

/** The input's doubt, shared among its words: those at its target, if it has one. */
export function* classifierDoubts({ parts }: Block, rows: Predicted[]): Generator<[Document, Candidate]> {
  for (const [index, { document, prediction }] of rows.entries()) {
    if (!('scores' in prediction)) continue;
    const { text, focus = { start: 0, end: text.length } } = parts[index].segments[0];
    const wordsOf = (start: number, end?: number) => text.slice(start, end).match(/[\p{L}\p{N}]{2,}/gu) ?? [];
    const near = [
      ...wordsOf(0, focus.start).slice(-NEAR_WORDS),
      ...wordsOf(focus.start, focus.end),
      ...wordsOf(focus.end).slice(0, NEAR_WORDS),
    ];
    const words = new Set(near.map(keyOf));
    const softened = Object.values(prediction.scores).map((p) => p ** (1 / SOFTENING));
    const doubt = entropy(softened.map((p) => p / sum(softened)));
    const doubts = new Map([...words].map((word) => [word, doubt / words.size]));
    yield [document, { doubts, cost: 1, stratum: prediction.label }];
  }
}
