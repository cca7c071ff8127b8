// From the members' logits to a tagger's entities, as decodeMembers does on the engine.
import type { Decoder, Entities } from '../pipeline/backend.js';
import { type Entity, inColumns, uniteEntities } from '../pipeline/ensemble.js';
import type { SchemeTables } from '../pipeline/scheme.js';
import type { Sequences } from '../pipeline/sequences.js';
import { Crf, type CrfWeights } from './crf.js';

export interface Tagging {
  scheme: SchemeTables;
  temperature: number;
  members: (CrfWeights & { group: number })[];
}

function meanOf([first, ...others]: Float32Array[]): Float32Array {
  if (others.length === 0) return first;
  return first.map(
    (value, at) => others.reduce((sum, other) => sum + other[at], value) / (others.length + 1),
  );
}

/** The unit at which each sentence starts, and the number of all. A sentence's windows are one chain. */
function sentenceBounds({ unitCounts, continues }: Sequences): number[] {
  const bounds = [];
  let units = 0;
  for (const [sequence, count] of unitCounts.entries()) {
    if (!continues[sequence]) bounds.push(units);
    units += count;
  }
  return [...bounds, units];
}

export function createDecode({ scheme, temperature, members }: Tagging) {
  const groups = [...new Set(members.map(({ group }) => group))].map((group) => {
    const inGroup = (_: unknown, index: number) => members[index].group === group;
    const mean = (name: keyof CrfWeights) => meanOf(members.filter(inGroup).map((member) => member[name]));
    const weights = { transitions: mean('transitions'), start: mean('start') };
    return { inGroup, crf: new Crf(scheme, weights, temperature) };
  });

  /** `logits` are each member's, as [units, tags]. */
  return (sequences: Sequences, logits: Float32Array[], decoder: Decoder): Entities => {
    const bounds = sentenceBounds(sequences);
    const entitiesOf = ({ inGroup, crf }: (typeof groups)[number]): Entity[] => {
      const mean = meanOf(logits.filter(inGroup));
      return bounds
        .slice(0, -1)
        .flatMap((start, sentence) =>
          crf
            .decode(mean.subarray(start * scheme.tags, bounds[sentence + 1] * scheme.tags), decoder)
            .map((entity) => ({ ...entity, first: start + entity.first, last: start + entity.last })),
        );
    };
    return uniteEntities(groups.map((group) => inColumns(entitiesOf(group))));
  };
}
