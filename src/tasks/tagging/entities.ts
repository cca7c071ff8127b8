// From the entities that the CRF decodes, which count units, to spans of the text.
import { sum } from '../../numbers.js';
import type { Entities, Output } from '../../pipeline/backend.js';
import type { PlacedSegment } from '../../pipeline/segments.js';
import type { Tokenized } from '../../pipeline/sequences.js';
import type { Predicted, Span } from '../../text/document.js';
import type { Assemble, Finding, Labelling } from '../task.js';

/** For each segment, the index just past its last entity. */
function entityEnds(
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

export function findEntities(
  { names }: Labelling,
  sequences: Pick<Tokenized, 'sequenceCounts' | 'unitCounts'>,
  output: Output,
): Finding[] {
  const { firsts, lasts, types, scores } = output as Entities;
  const [units, ends] = [sum(sequences.unitCounts), entityEnds(sequences, output as Entities)];
  let sentence = 0;
  return Array.from(types, (label, at) => {
    while (ends[sentence] <= at) sentence++;
    return {
      key: (firsts[at] * units + lasts[at]) * names.length + label,
      sentence,
      label,
      score: scores[at],
    };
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

export function spanAssembler({ names }: Labelling): Assemble {
  /** Of a document that goes on in the next block. */
  const spans: Span[] = [];
  /** The last of them, if it reaches its segment's end. */
  let open: Found | undefined;

  return ({ parts, tokenized }, output) => {
    const { firsts, lasts, types, scores } = output as Entities;
    const ends = entityEnds(tokenized, output as Entities);
    const finished: Predicted[] = [];
    let [segment, entity] = [0, 0];
    for (const { document, segments, last } of parts) {
      const { id, text } = document;
      for (const placed of segments) {
        let reaching: Found | undefined;
        for (; entity < ends[segment]; entity++) {
          const start = placed.offset + tokenized.unitStarts[firsts[entity]];
          const end = placed.offset + tokenized.unitEnds[lasts[entity]];
          const span = {
            start,
            end,
            label: names[types[entity]],
            text: text.slice(start, end),
            score: scores[entity],
          };
          const found = { span, severalUnits: lasts[entity] > firsts[entity] };
          if (open && goesOn(open, found, placed)) {
            const { start: first, score } = open.span;
            Object.assign(span, { start: first, text: text.slice(first, end), score: score * span.score });
            found.severalUnits = true;
            spans.pop();
          }
          spans.push(span);
          reaching = end === placed.offset + placed.text.length ? found : undefined;
        }
        open = reaching;
        segment++;
      }
      if (!last) continue;
      finished.push({ document, prediction: { id, spans: spans.splice(0) } });
      open = undefined;
    }
    return finished;
  };
}
