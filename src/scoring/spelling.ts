/** Labels that differ only in letter case or the space around them have the same key. */
export const spellingKey = (label: string) => label.trim().normalize('NFKC').toLowerCase();

/** Gives a label as `names` spell it: as it stands if it is one of them, or else as the first with its key. */
export function spellerOf(names: Iterable<string>): (label: string) => string {
  const exact = new Set(names);
  const byKey = new Map([...exact].reverse().map((name) => [spellingKey(name), name]));
  return (label) => (exact.has(label) ? label : (byKey.get(spellingKey(label)) ?? label));
}
