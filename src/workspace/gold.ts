// Gold labels, made ready to train on.
import { AcclimateError } from '../errors.js';
import { hasMarkers } from '../formats/index.js';
import { OUTSIDE } from '../tasks/tagging/rules.js';
import { listLabels, NEGATION, spellerOf, spellingKey, UNSCORED_TYPE } from '../scoring/index.js';
import type { TaskName } from '../pretrained/index.js';
import type { Document } from '../text/document.js';
import { findTypos } from './typos.js';

export interface GoldOptions {
  labelMap?: Record<string, string> | undefined;
  /** The model's labels, or none for a bare encoder. */
  known: readonly string[];
  addLabels: boolean;
  warn: (message: string) => void;
}

export function taskOfGold(documents: readonly Document[]): TaskName {
  if (documents.some(({ spans }) => spans?.length)) return 'tagging';
  // Annotation tools write an empty list for a row with no class, too.
  if (documents.some(({ label }) => label !== undefined)) return 'classification';
  if (documents.some(({ spans }) => spans)) return 'tagging';
  throw new AcclimateError(
    'NO_GOLD',
    'No document has gold to train on. Give CoNLL, Anafora, labelled TSV, or rows with "spans" or "label".',
  );
}

function tally(labels: Iterable<string>): Map<string, number> {
  const counts = new Map<string, number>();
  for (const label of labels) counts.set(label, (counts.get(label) ?? 0) + 1);
  return counts;
}

const labelsOf = ({ spans = [], label }: Document, task: TaskName) =>
  task === 'tagging' ? spans.map((span) => span.label) : [label ?? ''];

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
  return (label: string) => names.get(label) ?? label;
}

/** The shared task's negation asks about a target, and has a few rows of 0 that nobody could label. */
function skipsZeros(documents: Document[], { known, addLabels }: GoldOptions): boolean {
  const zeros = documents.filter(({ label }) => label === NEGATION.skipped);
  const others = new Set(
    known.length > 0
      ? known
      : documents.map(({ label }) => label).filter((label) => label !== NEGATION.skipped),
  );
  if (others.size !== 2 || !others.has(NEGATION.negated) || !others.has(NEGATION.affirmed)) return false;
  if (!zeros.every(({ text, target }) => hasMarkers(text) || (target && known.length > 0))) return false;
  return !addLabels || zeros.length < documents.length / 5;
}

/** The documents that have gold for the task, under the model's names, and the labels that the model lacks. */
export function namedGold(all: readonly Document[], task: TaskName, options: GoldOptions) {
  const { warn } = options;
  const known = new Set(task === 'tagging' ? [OUTSIDE, ...options.known] : options.known);
  const labelled = all.filter(({ spans, label }) => (task === 'tagging' ? spans : label) !== undefined);
  if (labelled.length === 0) {
    const message = `The gold is for ${taskOfGold(all)}, and the model is for ${task}. Give gold of the model's kind, or a bare encoder.`;
    throw new AcclimateError('WRONG_TASK', message);
  }
  if (labelled.length < all.length)
    warn(`${all.length - labelled.length} document(s) have no gold and were not trained on.`);

  const rename = renamerOf(
    labelled.flatMap((document) => labelsOf(document, task)),
    known,
    options,
  );
  let events = 0;
  let documents = labelled.map((document): Document => {
    if (task === 'classification') return { ...document, label: rename(document.label ?? '') };
    const renamed = (document.spans ?? []).map((span) => ({ ...span, label: rename(span.label) }));
    const skipsEvents = document.origin.format === 'anafora' && !known.has(UNSCORED_TYPE);
    const spans = renamed.filter(({ label }) => !skipsEvents || label !== UNSCORED_TYPE);
    events += renamed.length - spans.length;
    return { ...document, spans };
  });
  if (task === 'classification' && skipsZeros(documents, options))
    documents = documents.filter(({ label }) => label !== NEGATION.skipped);
  if (documents.length < labelled.length) {
    const zeros = labelled.length - documents.length;
    warn(
      `${zeros} document(s) with the gold label 0 were skipped, as in the negation task. To learn them, rename them with --label-map.`,
    );
  }
  if (events > 0) {
    warn(
      `${events} gold entities of the type ${UNSCORED_TYPE} were left out, as in the time task. To learn them, rename them with --label-map.`,
    );
  }
  const counts = tally(documents.flatMap((document) => labelsOf(document, task)));
  return { documents, counts, added: [...counts.keys()].filter((label) => !known.has(label)).sort() };
}

/** As `namedGold`, but a new label is an error unless it was asked for and is no likely typo. */
export function prepareGold(all: readonly Document[], task: TaskName, options: GoldOptions) {
  const { documents, counts, added } = namedGold(all, task, options);
  const placeOf = (label: string) =>
    documents.find((document) => labelsOf(document, task).includes(label))?.origin;
  if (!options.addLabels && added.length > 0) {
    const lacking = new Set(added);
    const label = [...counts.keys()].find((each) => lacking.has(each)) ?? '';
    const shown = /^[\w.-]{1,32}$/.test(label) ? ` "${label}"` : '';
    const message = `The model lacks the gold label${shown}. Rename it with --label-map (labelMap), or add it with --add-labels (addLabels: true).`;
    throw new AcclimateError('INPUT_INVALID', message, placeOf(label));
  }
  const meant = new Set(Object.values(options.labelMap ?? {}));
  const typos = findTypos(counts, new Set(options.known)).filter(([label]) => !meant.has(label));
  if (typos.length === 0) return { documents, added };
  const [wrong, right] = [0, 1].map((side) => listLabels(typos.map((pair) => pair[side])));
  const message =
    `The new label(s) ${wrong} look like typos of ${right}. Correct each with --label-map TYPO=LABEL (labelMap) ` +
    'or, if it is meant, map it to itself: --label-map LABEL=LABEL.';
  throw new AcclimateError('INPUT_INVALID', message, placeOf(typos[0][0]));
}
