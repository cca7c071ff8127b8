// A mark for each label: 0/1 columns, spaCy's `cats`, or a vector.
import type { Reading } from '../types.js';
import { type Entry, placeOf } from './entry.js';
import { refuse } from './fields.js';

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

/** Gives one file's lists as marks, if they are vectors. `[0, 1]` may also be two labels, so it takes all to be such. */
export function readVectors(entries: Entry[], labelNames: Reading['labelNames'], predicted: boolean): void {
  const lists = entries.flatMap(({ labels }) => (labels ? [labels] : []));
  const isSure = (list: string[]) =>
    isVector(list) && (list.length > 2 || !['0,1', '1,0'].includes(list.join()));
  const mayBePairs = labelNames ? labelNames.length === 2 : !predicted;
  if (!lists.some(isSure) && !(mayBePairs && lists.every(isVector))) return;
  for (const entry of entries) {
    const { labels } = entry;
    if (!labels) continue;
    if (labels.length !== labelNames?.length || !isVector(labels)) {
      const remedy =
        'Give each row a 0 or 1 for each label, and their names, in order, with --label-names (labelNames).';
      const names = `${labelNames?.length ?? 'no'} names`;
      throw refuse(
        entry,
        (row) => `There is a vector of ${labels.length} in ${row}, and ${names}. ${remedy}`,
      );
    }
    entry.marks = Object.fromEntries(labelNames.map((name, index) => [name, shareIn(labels[index])]));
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
    const held =
      isRanking && row.length > 1
        ? row.toSorted(([, a], [, b]) => b - a).slice(0, 1)
        : row.filter(([, mark]) => mark >= HOLDS);
    entry.labels = row.length > 0 ? held.map(([name]) => name) : undefined;
    entry.blank = row.length === 0 && !writesZeros;
  }
  if (predicted || !writesZeros || entries.every(({ labels }) => (labels?.length ?? 1) === 1)) return;
  const partial = entries.filter(({ labels }, index) => labels && rows[index].length < width);
  for (const entry of partial) entry.complete = false;
  if (partial.length > 0)
    warn(
      `${placeOf(partial[0].origin)}${partial.length} row(s) have neither 0 nor 1 for some label, ` +
        'so only their marked labels count. Fill in the gaps.',
    );
}
