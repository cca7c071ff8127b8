// A text's class, or its labels. Only the whole of the gold shows how they are written, and whether there may be several.
import { AcclimateError } from '../../errors.js';
import { labelSplitter } from '../guess/joined-labels.js';
import type { Reading } from '../types.js';
import { type Entry, groupBy, placeOf } from './entry.js';
import { namedLabel, refuse } from './fields.js';
import { readMarks, readVectors } from './marks.js';
import { isTag } from './tokens.js';

/** As the shared task marks what a classifier is asked about. */
export const hasMarkers = (text: string) => text.includes('<e>') && text.includes('</e>');

const ifMeant = (label: string) => `name it in --label-map, as ${label}=${label} (labelMap).`;

const filesOf = (entries: Entry[]) => groupBy(entries, ({ origin }) => origin.file).values();

/** Puts each entry's classes in `labels`, by name, however its file wrote them. */
export function listClasses(entries: Entry[], reading: Reading): void {
  const split = labelSplitter(entries, reading);
  for (const entry of entries) if (entry.label !== undefined) entry.labels = split(entry.label, entry);
  for (const file of filesOf(entries)) {
    const labelNames = reading.labelNames ?? file[0].labelNames;
    readVectors(file, labelNames, reading.predicted === true);
    for (const entry of file) {
      if (!entry.labels || entry.marks) continue;
      const names = entry.labels.map((label) => namedLabel(label, labelNames, entry));
      const distinct = [...new Set(names)];
      // Tags repeat, and so do several people's votes.
      if (distinct.length > 1 && distinct.length < names.length)
        throw refuse(
          entry,
          (row) => `A label is repeated in ${row}. List each once, or give each token a tag.`,
        );
      entry.labels = distinct.every((name) => typeof name === 'string') ? distinct : undefined;
      entry.label = undefined;
    }
    readMarks(file, reading);
  }
}

/** So many empty rows at a file's end, and most of its empty ones, are those that nobody has come to. */
const UNFINISHED = 5;

/** In multi-label data, an empty cell is the usual way to write no label, unless the file has another. */
function readBlanks(file: Entry[], { warn }: Reading): void {
  const blanks = file.filter(({ blank }) => blank);
  if ([0, file.length].includes(blanks.length) || file.some(({ labels }) => labels?.length === 0)) return;
  const last = file.length - 1 - file.findLastIndex(({ blank }) => !blank);
  const isUnfinished = last >= UNFINISHED && 2 * last > blanks.length;
  if (!isUnfinished) for (const entry of blanks) entry.labels = [];
  const reading = isUnfinished
    ? "as unlabelled, since most are at the file's end. To say that no label holds, write [] or zeros."
    : 'as "no label holds". If nobody has labelled such rows yet, leave them out.';
  warn(`${placeOf(blanks[0].origin)}${blanks.length} row(s) with empty labels were read ${reading}`);
}

/** Leaves `labels` only where there are several or none, or in a multi-label model's predictions. */
export function settleClasses(entries: Entry[], reading: Reading): void {
  const isMulti =
    reading.multiLabel || entries.some(({ multi, labels }) => multi || (labels && labels.length !== 1));
  // An empty list does not show what it is a list of.
  if (isMulti && !entries.some(({ spans }) => spans?.length))
    for (const entry of entries)
      if (entry.spans) [entry.labels, entry.spans] = [entry.labels ?? [], undefined];
  if (isMulti) for (const file of filesOf(entries)) readBlanks(file, reading);
  if (isMulti && reading.predicted) return;
  for (const entry of entries)
    if (entry.labels?.length === 1) [entry.label, entry.labels] = [entry.labels[0], undefined];
}

/** Hugging Face's test splits hide every label as -1. Negation has that class too, but with a target. */
function refuseHiddenLabels(entries: Entry[], all: ReadonlySet<string>): void {
  if (!all.has('-1') || (all.size === 2 && all.has('1'))) return;
  const hidden = new Map<string | undefined, boolean>();
  for (const { label, target, text = '', origin } of entries) {
    const isHidden = label === '-1' && !origin.predicted && !target && !hasMarkers(text);
    if (label !== undefined) hidden.set(origin.file, isHidden && (hidden.get(origin.file) ?? true));
  }
  const file = [...hidden].find(([name, isHidden]) => isHidden && name !== undefined)?.[0];
  if (file === undefined) return;
  const message =
    "Every label is -1, which means unlabelled, as in Hugging Face's test splits. Give a split that has gold. " +
    `If -1 is a class, ${ifMeant('-1')}`;
  throw new AcclimateError('NO_GOLD', message, { file });
}

/** Refuses gold whose classes are none. */
export function checkClasses(entries: Entry[], meant: ReadonlySet<string>): void {
  const all = new Set(entries.flatMap(({ label, labels }) => labels ?? label ?? []));
  if (!meant.has('-1')) refuseHiddenLabels(entries, all);
  if (all.has('O') && [...all].every(isTag) && [...all].some((tag) => tag !== 'O' && !meant.has(tag))) {
    const message =
      'These classes are the tags of tokens. Give a token on each row of CSV or CoNLL, or lists of "tokens" and "ner_tags".';
    throw new AcclimateError(
      'INPUT_INVALID',
      message,
      entries.find(({ label, labels }) => label ?? labels)?.origin,
    );
  }
}
