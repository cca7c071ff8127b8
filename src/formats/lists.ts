export const share = <Item>(items: Item[], test: (item: Item) => unknown) =>
  items.filter(test).length / items.length;

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

export type Pace = () => Promise<void> | undefined;

/** Waits only when a turn of the event loop is due, since an `await` costs more than most rows do. */
export async function mapPaced<Item, Result>(items: Item[], pace: Pace, map: (item: Item) => Result) {
  const results: Result[] = [];
  for (const item of items) {
    results.push(map(item));
    const turn = pace();
    if (turn) await turn;
  }
  return results;
}

/** Those that pass each test in turn, leaving out any test that none of them passes. */
export const preferring = <Item>(items: Item[], ...tests: ((item: Item) => unknown)[]) =>
  tests.reduce((among, test) => (among.some(test) ? among.filter(test) : among), items);
