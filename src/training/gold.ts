// Gold labels, made ready to train on.
import { AcclimateError } from '../errors.js';
import { OUTSIDE } from '../pipeline/rules.js';
import { UNSCORED_TYPE } from '../scoring/index.js';
import type { Task } from '../checkpoint/index.js';
import type { Document } from '../text/document.js';

export interface GoldOptions {
  labelMap?: Record<string, string> | undefined;
  /** The model's labels, or none for a bare encoder. */
  known: readonly string[];
  addLabels: boolean;
  warn: (message: string) => void;
}

export function taskOfGold(documents: readonly Document[]): Task {
  if (documents.some(({ spans }) => spans?.length)) return 'tagging';
  // Annotation tools write an empty list for a row with no class, too.
  if (documents.some(({ label }) => label !== undefined)) return 'classification';
  if (documents.some(({ spans }) => spans)) return 'tagging';
  throw new AcclimateError(
    'NO_GOLD',
    'No document has gold to train on. Give CoNLL, Anafora, labelled TSV, or rows with "spans" or "label".',
  );
}

/** The documents that have gold for the task, under the model's names, and the labels that the model lacks. */
export function prepareGold(
  all: readonly Document[],
  task: Task,
  { labelMap = {}, known, addLabels, warn }: GoldOptions,
) {
  const renamings = new Map(Object.entries(labelMap));
  const rename = (label: string) => renamings.get(label) ?? label;
  const labelled = all.filter(({ spans, label }) => (task === 'tagging' ? spans : label) !== undefined);
  if (labelled.length === 0) {
    const message = `The gold is for ${taskOfGold(all)}, and the model is for ${task}. Give gold of the model's kind, or a bare encoder.`;
    throw new AcclimateError('WRONG_TASK', message);
  }
  if (labelled.length < all.length)
    warn(`${all.length - labelled.length} document(s) have no gold and were not trained on.`);

  const present = new Set(labelled.flatMap(({ label }) => (label === undefined ? [] : [rename(label)])));
  const classes = new Set(known.length > 0 ? known : [...present].filter((label) => label !== '0'));
  const isNegation = task === 'classification' && classes.size === 2 && classes.has('1') && classes.has('-1');
  const added = new Set<string>();
  const leftOut = { events: 0, zeros: 0 };
  const admit = (label: string, { origin }: Document) => {
    if (known.includes(label) || (task === 'tagging' && label === OUTSIDE)) return;
    if (addLabels) return void added.add(label);
    const shown = /^[\w.-]{1,32}$/.test(label) ? ` "${label}"` : '';
    const message = `The model lacks the gold label${shown}. Rename it with --label-map (labelMap), or add it with --add-labels (addLabels: true).`;
    throw new AcclimateError('INPUT_INVALID', message, origin);
  };

  const documents = labelled.flatMap((document): Document[] => {
    if (task === 'classification') {
      const label = rename(document.label ?? '');
      if (isNegation && label === '0') return (leftOut.zeros++, []);
      admit(label, document);
      return [{ ...document, label }];
    }
    const renamed = (document.spans ?? []).map((span) => ({ ...span, label: rename(span.label) }));
    const skipsEvents = document.origin.format === 'anafora' && !known.includes(UNSCORED_TYPE);
    const spans = renamed.filter(({ label }) => !skipsEvents || label !== UNSCORED_TYPE);
    leftOut.events += renamed.length - spans.length;
    for (const { label } of spans) admit(label, document);
    return [{ ...document, spans }];
  });
  if (leftOut.zeros > 0)
    warn(`${leftOut.zeros} document(s) with the gold label 0 were skipped, as in the negation task.`);
  if (leftOut.events > 0) {
    warn(
      `${leftOut.events} gold entities of the type ${UNSCORED_TYPE} were left out, as in the time task. To learn them, rename them with --label-map.`,
    );
  }
  return { documents, added: [...added].sort() };
}
