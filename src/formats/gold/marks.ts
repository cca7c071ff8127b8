// A mark for each label: 0/1 columns, spaCy's `cats`, or a vector.
import { placeOf, refuse } from '../faults.js';
import type { Reading } from '../options.js';
import type { Entry } from './entry.js';

const HOLDS = 0.5;

/** 1 for yes and 0 for no, null for a cell that says neither, and undefined for what is no mark. */
export function markIn(value: unknown): number | null | undefined {
  const cell = typeof value === 'string' ? value : JSON.stringify(value ?? null);
  if (/^(1|true|x|y(es)?|ok|✓|✔)$/i.test(cell)) return 1;
  if (/^(0|false|no?)$/i.test(cell)) return 0;
  return /^(null|-1|)$/.test(cell) ? null : undefined;
}

const shareIn = (item: string) => (item === 'true' ? 1 : item === 'false' ? 0 : Number(item));
const isVector = (list: string[]) => list.length > 1 && list.map(shareIn).every((n) => n >= 0 && n <= 1);

/** Gives one file's lists as marks, if they are vectors. `[0, 1]` may also be two labels, unless all are such. */
export function readVectors(entries: Entry[], names: Reading['labelNames'], { predicted }: Reading): void {
  const listed = entries.filter((entry): entry is Entry & { labels: string[] } => entry.labels !== undefined);
  const isSure = listed.some(({ labels }) => isVector(labels) && !/^(0,1|1,0)$/.test(labels.join()));
  const mayBePairs = names ? names.length === 2 : !predicted;
  if (!isSure && !(mayBePairs && listed.every(({ labels }) => isVector(labels)))) return;
  for (const entry of listed) {
    const { labels } = entry;
    if (labels.length !== names?.length || !isVector(labels)) {
      const found = `There is a vector of ${labels.length} in this row, and ${names?.length ?? 'no'} names.`;
      throw refuse(`${found} Give a 0 or 1 for each label, and their names with --label-names.`, entry);
    }
    entry.marks = Object.fromEntries(names.map((name, index) => [name, shareIn(labels[index])]));
  }
}

/** Gives one file's entries the labels that they mark. A gap means no, unless the file mostly writes that as 0. */
export function readMarks(all: Entry[], { predicted, multiLabel, warn }: Reading): void {
  const entries = all.filter(({ marks }) => marks);
  const rows = entries.map(({ marks = {} }) =>
    Object.entries(marks).filter((pair): pair is [string, number] => pair[1] !== null),
  );
  const stated = rows.flat();
  const width = new Set(stated.map(([name]) => name)).size;
  const gaps = rows.filter((row) => row.length > 0).length * width - stated.length;
  const writesZeros = stated.filter(([, mark]) => mark < HOLDS).length > gaps;
  const isRanking = predicted && !multiLabel && stated.some(([, mark]) => mark !== 0 && mark !== 1);
  for (const [index, entry] of entries.entries()) {
    const row = rows[index];
    const best = isRanking && row.length > 1 && row.toSorted(([, a], [, b]) => b - a).slice(0, 1);
    const held = best || row.filter(([, mark]) => mark >= HOLDS);
    entry.labels = row.length > 0 ? held.map(([name]) => name) : undefined;
    entry.blank = row.length === 0 && !writesZeros;
  }
  if (predicted || !writesZeros || entries.every(({ labels }) => (labels?.length ?? 1) === 1)) return;
  const partial = entries.filter(({ labels }, index) => labels && rows[index].length < width);
  for (const entry of partial) entry.complete = false;
  const found = `${partial.length} row(s) have neither 0 nor 1 for some label, so only their marked labels count`;
  if (partial.length > 0) warn(`${placeOf(partial[0].origin)}${found}. Fill in the gaps.`);
}
