// A text's class, or its labels. Only the whole of the gold shows how they are written, and whether there may be several.
import { AcclimateError } from '../../errors.js';
import { invalid, placeOf, refuse } from '../faults.js';
import { labelSplitter } from '../guess/joined-labels.js';
import type { Reading } from '../options.js';
import { type Entry, filesOf } from './entry.js';
import { namedLabel } from './fields.js';
import { readMarks, readVectors } from './marks.js';
import { isTag } from './tokens.js';

/** As the shared task marks what a classifier is asked about. */
export const hasMarkers = (text: string) => text.includes('<e>') && text.includes('</e>');

/** Puts each entry's classes in `labels`, by name, however its file wrote them. */
export function listClasses(entries: Entry[], reading: Reading): void {
  const split = labelSplitter(entries, reading);
  for (const entry of entries) if (entry.label !== undefined) entry.labels = split(entry.label, entry);
  for (const file of filesOf(entries)) {
    const labelNames = reading.labelNames ?? file[0].labelNames;
    readVectors(file, labelNames, reading);
    for (const entry of file) {
      if (!entry.labels || entry.marks) continue;
      const names = entry.labels.map((label) => namedLabel(label, labelNames, entry));
      const distinct = names.length > 1 ? [...new Set(names)] : names;
      // Tags repeat, and so do several people's votes.
      if (distinct.length > 1 && distinct.length < names.length)
        throw refuse('A label is repeated in this row. List each once, or give each token a tag.', entry);
      entry.labels = distinct.every((name) => name !== undefined) ? distinct : undefined;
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
    reading.multiLabel === true ||
    entries.some(({ multi, labels }) => multi || (labels && labels.length !== 1));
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
const isHidden = ({ label, target, text = '', origin }: Entry) =>
  label === '-1' && origin.file !== undefined && !origin.predicted && !target && !hasMarkers(text);

/** Refuses gold whose classes stand for something else. */
export function checkClasses(entries: Entry[], { meant }: Reading): void {
  const labelled = entries.filter(({ label, labels }) => label ?? labels);
  const all = new Set(labelled.flatMap(({ label, labels }) => labels ?? label ?? []));
  const mayHide = all.has('-1') && !meant.has('-1') && !(all.size === 2 && all.has('1'));
  const hidden = mayHide && [...filesOf(labelled)].find((file) => file.every(isHidden));
  if (hidden) {
    const message =
      "Every label is -1, which means unlabelled, as in Hugging Face's test splits. Give a split that has gold. " +
      'If -1 is a class, name it in --label-map, as -1=-1 (labelMap).';
    throw new AcclimateError('NO_GOLD', message, { file: hidden[0].origin.file });
  }
  if (all.has('O') && [...all].every(isTag) && [...all].some((tag) => tag !== 'O' && !meant.has(tag))) {
    const remedy = 'Give a token on each row of CSV or CoNLL, or lists of "tokens" and "ner_tags".';
    throw invalid(`These classes are the tags of tokens. ${remedy}`, labelled[0].origin);
  }
}
