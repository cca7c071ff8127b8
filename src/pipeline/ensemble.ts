// How the members of a tagger's ensemble reach one answer.
import type { Entities } from './backend.js';

export type Entity = Record<'first' | 'last' | 'type' | 'score', number>;

export function inColumns(entities: Entity[]): Entities {
  return {
    firsts: Int32Array.from(entities, ({ first }) => first),
    lasts: Int32Array.from(entities, ({ last }) => last),
    types: Int32Array.from(entities, ({ type }) => type),
    scores: Float64Array.from(entities, ({ score }) => score),
  };
}

/** The union of the groups' entities. Of two that overlap, the likelier stays, or else the earlier group's. */
export function uniteEntities(groups: Entities[]): Entities {
  if (groups.length === 1) return groups[0];
  const offered = groups.flatMap(({ firsts, lasts, types, scores }) =>
    Array.from(firsts, (first, index) => ({
      first,
      last: lasts[index],
      type: types[index],
      score: scores[index],
    })),
  );
  const taken = new Uint8Array(offered.reduce((end, { last }) => Math.max(end, last + 1), 0));
  const kept = [];
  for (const entity of offered.sort((a, b) => b.score - a.score)) {
    if (taken.subarray(entity.first, entity.last + 1).includes(1)) continue;
    taken.fill(1, entity.first, entity.last + 1);
    kept.push(entity);
  }
  return inColumns(kept.sort((a, b) => a.first - b.first));
}
