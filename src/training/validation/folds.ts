// Which labelled sentences are held out together.
import { countFrom } from '../../numbers.js';
import type { Random } from '../../random.js';

export interface Foldable {
  /** Which document it is from. */
  parent: number;
  /** The same for identical texts. */
  key: string;
  /** A class, which the folds should share evenly. */
  stratum: string;
  /** Partial gold only trains. */
  scored: boolean;
}

export interface Folds {
  count: number;
  by: 'documents' | 'sentences';
  /** For each item, its fold. With -1, it trains in every one. */
  of: number[];
}

/** By document, each fold needs a few, and none may be much larger than a fold. */
const ENOUGH = { documentsPerFold: 2, largestInFolds: 1.5 };

/** A repeated text goes with its first copy, even out of its own document. */
function grouped(items: Foldable[], by: Folds['by']) {
  const homes = new Map<string, number>();
  const groups = new Map<number, { members: number[]; size: number; stratum: string }>();
  for (const [index, { parent, key, stratum, scored }] of items.entries()) {
    const home = homes.get(key) ?? (by === 'documents' ? parent : index);
    const group = groups.get(home) ?? { members: [], size: 0, stratum };
    group.members.push(index);
    group.size += Number(scored);
    homes.set(key, home);
    groups.set(home, group);
  }
  return [...groups.values()].filter(({ size }) => size > 0);
}

export function dealFolds(items: Foldable[], wanted: number, random: Random): Folds {
  const documents = grouped(items, 'documents');
  const largest = (ENOUGH.largestInFolds * items.filter(({ scored }) => scored).length) / wanted;
  const enough =
    documents.length >= ENOUGH.documentsPerFold * wanted && documents.every(({ size }) => size <= largest);
  const by = enough ? 'documents' : 'sentences';
  const groups = grouped(items, by);
  const sizes = Array<number>(Math.min(wanted, groups.length)).fill(0);
  const of = items.map(() => -1);
  const order = Array.from(random.shuffled(countFrom(0, groups.length)), (index) => groups[index]).sort(
    (a, b) => b.size - a.size || Number(a.stratum > b.stratum) - Number(a.stratum < b.stratum),
  );
  for (const { members, size } of order) {
    const fold = sizes.indexOf(Math.min(...sizes));
    sizes[fold] += size;
    for (const member of members) of[member] = fold;
  }
  return { count: sizes.length, by, of };
}
