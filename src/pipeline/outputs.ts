import type { ClassifierPrediction, Span } from '../text/document.js';
import type { Entities } from './backend.js';
import type { Block } from './blocks.js';
import { sum } from './sequences.js';

export type Classified = Omit<ClassifierPrediction, 'id'>;

/** The spans of each part of a block, as ranges of its document. */
export function spansByPart(
  { parts, tokenized }: Block,
  entities: Entities,
  types: readonly string[],
): Span[][] {
  const { sequenceCounts, unitCounts, unitStarts, unitEnds } = tokenized;
  let segment = 0;
  let sequence = 0;
  let unitsSoFar = 0;
  let entity = 0;
  return parts.map(({ document, segments }) => {
    const spans: Span[] = [];
    for (const { offset } of segments) {
      unitsSoFar += sum(unitCounts.subarray(sequence, (sequence += sequenceCounts[segment++])));
      for (; entity < entities.firsts.length && entities.firsts[entity] < unitsSoFar; entity++) {
        const start = offset + unitStarts[entities.firsts[entity]];
        const end = offset + unitEnds[entities.lasts[entity]];
        const label = types[entities.types[entity]];
        spans.push({
          start,
          end,
          label,
          text: document.text.slice(start, end),
          score: entities.scores[entity],
        });
      }
    }
    return spans;
  });
}

export function softmax(logits: Float32Array): number[] {
  const highest = logits.reduce((a, b) => Math.max(a, b));
  const weights = Array.from(logits, (logit) => Math.exp(logit - highest));
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

export function argmax(values: readonly number[]): number {
  return values.reduce((best, value, index) => (value > values[best] ? index : best), 0);
}

/** The class of each part of a block. An input of several windows gets the mean of their probabilities. */
export function classesByPart(
  { tokenized }: Block,
  logits: Float32Array,
  labels: readonly string[],
): Classified[] {
  let row = 0;
  return Array.from(tokenized.sequenceCounts, (windows) => {
    const mean = labels.map(() => 0);
    for (let window = 0; window < windows; window++, row++) {
      const probabilities = softmax(logits.subarray(row * labels.length, (row + 1) * labels.length));
      probabilities.forEach((probability, index) => (mean[index] += probability / windows));
    }
    const best = argmax(mean);
    const scores = Object.fromEntries(labels.map((label, index) => [label, mean[index]]));
    return { label: labels[best], score: mean[best], scores };
  });
}
