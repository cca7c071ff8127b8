import { softmax } from '../../numbers.js';
import type { TextBlock } from '../../pipeline/blocks.js';
import type { Document } from '../../text/document.js';
import { type Candidate, entropy, ORDINARY_LENGTH, SOFTENING, wordKey } from '../doubt.js';
import { unitsByPart } from './constraints.js';

/** `logits` are [units, tags], at temperature 1. Each document must be one sentence. */
export function* taggerDoubts(block: TextBlock, logits: Float32Array): Generator<[Document, Candidate]> {
  const tags = logits.length / block.tokenized.unitRows.length;
  const soft = logits.map((logit) => logit / SOFTENING);
  for (const { document, first, ranges } of unitsByPart(block)) {
    if (ranges.length === 0) continue;
    const doubts = new Map<string, number>();
    ranges.forEach(({ start, end }, index) => {
      const word = wordKey(document.text.slice(start, end));
      const doubt = entropy(softmax(soft.subarray((first + index) * tags, (first + index + 1) * tags)));
      doubts.set(word, Math.max(doubts.get(word) ?? 0, doubt));
    });
    yield [document, { doubts, cost: Math.max(1, ranges.length / ORDINARY_LENGTH), stratum: '' }];
  }
}
