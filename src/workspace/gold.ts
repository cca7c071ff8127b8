// Gold labels, made ready to train on.
import { AcclimateError, type Warn } from '../errors.js';
import { listLabels, spellerOf, spellingKey } from '../scoring/index.js';
import { type Task, taskOf } from '../tasks/index.js';
import type { Document } from '../text/document.js';
import { hasLabels, keptIn, namesIn, renamedIn } from '../text/labels.js';
import { findTypos } from './typos.js';

export interface GoldOptions {
  labelMap?: Record<string, string> | undefined;
  /** The model's labels, or none for a bare encoder. */
  known: readonly string[];
  addLabels: boolean;
  /** Whether `known` is a `labelSet`, so that other labels are left out. */
  closed?: boolean;
  warn: Warn;
}

export function taskOfGold(documents: readonly Document[]): Task {
  const task = taskOf(documents);
  if (task) return task;
  const message =
    'No document has gold to train on. Give CoNLL, Anafora, labelled TSV, or rows with "spans", "label" or "labels".';
  throw new AcclimateError('NO_GOLD', message);
}

function tally(labels: Iterable<string>): Map<string, number> {
  const counts = new Map<string, number>();
  for (const label of labels) counts.set(label, (counts.get(label) ?? 0) + 1);
  return counts;
}

const namesOf = (document: Document, task: Task) => namesIn(task.labelsOf(document) ?? {});

/** Renames by `labelMap`, and then spells each label as the model does, or else as the gold mostly does. */
function renamerOf(given: string[], known: ReadonlySet<string>, { labelMap = {}, warn }: GoldOptions) {
  const renamings = new Map(Object.entries(labelMap));
  const mapped = (label: string) => renamings.get(label) ?? label;
  const counts = tally(given.map((label) => mapped(label).trim() || label));
  const commonest = [...counts].sort(([a, first], [b, second]) => second - first || (a < b ? -1 : 1));
  const spellings = new Map(commonest.toReversed().map(([label]) => [spellingKey(label), label]));
  const asKnown = spellerOf(known);
  const rename = (label: string) => {
    if (renamings.get(label) === label) return label;
    const name = asKnown(mapped(label));
    return known.has(name) ? name : (spellings.get(spellingKey(name)) ?? name);
  };
  const names = new Map([...new Set(given)].map((label) => [label, rename(label)]));
  const respelled = [...names].filter(([label, name]) => mapped(label) !== name);
  if (respelled.length > 0) {
    const [from, to] = [0, 1].map((side) => listLabels(respelled.map((pair) => pair[side])));
    warn(
      `The gold label(s) ${from} were read as ${to}, which differ only in letter case or space. To keep one apart, use --label-map LABEL=LABEL.`,
    );
  }
  return (label: string) => names.get(label) ?? rename(label);
}

/** The documents that have gold for the task, under the model's names, and the labels that the model lacks. */
export function namedGold(all: readonly Document[], task: Task, options: GoldOptions) {
  const { warn } = options;
  // A tagger's head has O from the start.
  const known = new Set([...task.withNames([], []), ...options.known]);
  const labelled = all.filter((document) => task.labelsOf(document));
  if (labelled.length === 0) {
    const message = `The gold is for ${taskOfGold(all).name}, and the model is for ${task.name}. Give gold of the model's kind, or a bare encoder.`;
    throw new AcclimateError('WRONG_TASK', message);
  }
  if (labelled.length < all.length)
    warn(`${all.length - labelled.length} document(s) have no gold and were not trained on.`);

  const rename = renamerOf(
    labelled.flatMap((document) => namesOf(document, task)),
    known,
    options,
  );
  const renamed = labelled.map((document) => ({
    ...document,
    ...renamedIn(task.labelsOf(document) ?? {}, rename),
  }));
  const documents = task.trainable?.(renamed, options.known, options.addLabels, warn) ?? renamed;
  const counts = tally(documents.flatMap((document) => namesOf(document, task)));
  return { documents, counts, added: [...counts.keys()].filter((label) => !known.has(label)).sort() };
}

function withoutUnwanted(documents: Document[], unwanted: string[], task: Task, warn: Warn): Document[] {
  const gone = new Set(unwanted);
  const kept = documents
    .map((document) => ({ ...document, ...keptIn(document, (name) => !gone.has(name)) }))
    .filter(hasLabels);
  const countIn = (all: Document[]) => all.flatMap((document) => namesOf(document, task)).length;
  if (countIn(kept) === 0) {
    const message = 'The gold has no label of "labelSet". Rename its labels with --label-map (labelMap).';
    throw new AcclimateError('INPUT_INVALID', message, documents[0].origin);
  }
  warn(
    `"labelSet" lacks the gold label(s) ${listLabels(unwanted)}, so ${countIn(documents) - countIn(kept)} of the gold's ${task.words.answers[1]} were left out.`,
  );
  return kept;
}

/** As `namedGold`, but a new label is an error unless it was asked for and is no likely typo. */
export function prepareGold(all: readonly Document[], task: Task, options: GoldOptions) {
  const { documents, counts, added } = namedGold(all, task, options);
  const placeOf = (label: string) =>
    documents.find((document) => namesOf(document, task).includes(label))?.origin;
  if (!options.addLabels && !options.closed && added.length > 0) {
    const lacking = new Set(added);
    const label = [...counts.keys()].find((each) => lacking.has(each)) ?? '';
    const shown = /^[\w.-]{1,32}$/.test(label) ? ` "${label}"` : '';
    const message = `The model lacks the gold label${shown}. Rename it with --label-map (labelMap), or add it with --add-labels (addLabels: true).`;
    throw new AcclimateError('INPUT_INVALID', message, placeOf(label));
  }
  const meant = new Set(Object.values(options.labelMap ?? {}));
  const typos = findTypos(counts, new Set(options.known)).filter(([label]) => !meant.has(label));
  if (typos.length === 0) {
    return options.closed && added.length > 0
      ? { documents: withoutUnwanted(documents, added, task, options.warn), names: options.known }
      : { documents, names: [...options.known, ...added] };
  }
  const [wrong, right] = [0, 1].map((side) => listLabels(typos.map((pair) => pair[side])));
  const message =
    `The new label(s) ${wrong} look like typos of ${right}. Correct each with --label-map TYPO=LABEL (labelMap) ` +
    'or, if it is meant, map it to itself: --label-map LABEL=LABEL.';
  throw new AcclimateError('INPUT_INVALID', message, placeOf(typos[0][0]));
}
