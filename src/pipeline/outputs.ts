import type { ClassifierPrediction, Document, Span, TaggerPrediction } from '../text/document.js';
import type { Entities, Output } from './backend.js';
import type { Block } from './blocks.js';
import { vote } from './ensemble.js';
import { argmax, softmax } from './probabilities.js';
import type { PlacedSegment } from './segments.js';
import { sum, type Tokenized } from './sequences.js';

export interface Predicted {
  document: Document;
  prediction: TaggerPrediction | ClassifierPrediction;
}

/** For each segment, the index just past its last entity. */
export function entityEnds(
  { sequenceCounts, unitCounts }: Pick<Tokenized, 'sequenceCounts' | 'unitCounts'>,
  { firsts }: Entities,
): Int32Array {
  let sequence = 0;
  let units = 0;
  let entity = 0;
  return sequenceCounts.map((count) => {
    units += sum(unitCounts.subarray(sequence, (sequence += count)));
    while (entity < firsts.length && firsts[entity] < units) entity++;
    return entity;
  });
}

/** Each segment's probabilities. One of several windows gets their mean. */
export function classProbabilities(
  sequenceCounts: Int32Array,
  members: Float32Array[],
  labels: number,
): number[][] {
  let next = 0;
  return Array.from(sequenceCounts, (windows) => {
    const first = next;
    next += windows;
    const meanOf = (logits: Float32Array) => {
      const mean = Array<number>(labels).fill(0);
      for (let row = first; row < next; row++) {
        softmax(logits.subarray(row * labels, (row + 1) * labels)).forEach(
          (probability, label) => (mean[label] += probability / windows),
        );
      }
      return mean;
    };
    return vote(members.map(meanOf));
  });
}

interface Found {
  span: Span;
  severalUnits: boolean;
}

/**
 * Whether an entity that reaches one segment's end goes on as `next`. One that takes in its sentence's closing mark
 * shows that the mark closed nothing. Parts of speech never join, since each is one unit.
 */
function goesOn(open: Found, next: Found, { offset, carries = [] }: PlacedSegment): boolean {
  if (next.span.start !== offset || next.span.label !== open.span.label) return false;
  return carries === 'any' ? open.severalUnits || next.severalUnits : carries.includes(next.span.label);
}

/** Turns the outputs on a run of blocks into a prediction for each document. */
export class Assembler {
  /** Of a document that goes on in the next block. */
  #spans: Span[] = [];
  /** The last of them, if it reaches its segment's end. */
  #open: Found | undefined;

  /** `names` are a tagger's entity types, or a classifier's labels. */
  constructor(private readonly names: readonly string[]) {}

  /** The documents that end in this block. */
  add(block: Block, output: Output): Predicted[] {
    return Array.isArray(output) ? this.#classes(block, output) : this.#entities(block, output);
  }

  #classes({ parts, tokenized }: Block, members: Float32Array[]): Predicted[] {
    const all = classProbabilities(tokenized.sequenceCounts, members, this.names.length);
    return parts.map(({ document }, part) => {
      const best = argmax(all[part]);
      const scores = Object.fromEntries(this.names.map((label, index) => [label, all[part][index]]));
      return {
        document,
        prediction: { id: document.id, label: this.names[best], score: all[part][best], scores },
      };
    });
  }

  #entities({ parts, tokenized }: Block, entities: Entities): Predicted[] {
    const ends = entityEnds(tokenized, entities);
    const finished: Predicted[] = [];
    let segment = 0;
    let entity = 0;
    for (const { document, segments, last } of parts) {
      for (const placed of segments) {
        const { offset } = placed;
        let open: Found | undefined;
        for (; entity < ends[segment]; entity++) {
          const start = offset + tokenized.unitStarts[entities.firsts[entity]];
          const end = offset + tokenized.unitEnds[entities.lasts[entity]];
          const label = this.names[entities.types[entity]];
          const span = {
            start,
            end,
            label,
            text: document.text.slice(start, end),
            score: entities.scores[entity],
          };
          const found = { span, severalUnits: entities.lasts[entity] > entities.firsts[entity] };
          if (this.#open && goesOn(this.#open, found, placed)) {
            const { start: first, score } = this.#open.span;
            Object.assign(span, {
              start: first,
              text: document.text.slice(first, end),
              score: score * span.score,
            });
            found.severalUnits = true;
            this.#spans.pop();
          }
          this.#spans.push(span);
          open = end === offset + placed.text.length ? found : undefined;
        }
        this.#open = open;
        segment++;
      }
      if (!last) continue;
      finished.push({ document, prediction: { id: document.id, spans: this.#spans.splice(0) } });
      this.#open = undefined;
    }
    return finished;
  }
}
