import type { Counts } from './metrics.js';

const SHOWN = 12;

/** A long label may be text from a misplaced column, which messages never quote. */
export function listLabels(labels: readonly string[]): string {
  const shown = labels
    .slice(0, SHOWN)
    .map((label) => (/^\S{1,40}$|^.{1,20}$/.test(label) ? `"${label}"` : '(a long label)'));
  return shown.join(', ') + (labels.length > SHOWN ? ` and ${labels.length - SHOWN} more` : '');
}

export function warnOfUnknownLabels(
  counts: Map<string, Counts>,
  modelLabels: readonly string[] | undefined,
): string[] {
  const unknown = [...counts].filter(
    ([label, { gold, predicted }]) => gold > 0 && predicted === 0 && !modelLabels?.includes(label),
  );
  if (unknown.length === 0) return [];
  const misses = unknown.reduce((total, [, { gold }]) => total + gold, 0);
  const labels = listLabels(unknown.map(([label]) => label));
  const cause = modelLabels
    ? `The model lacks the gold label(s) ${labels}`
    : `No prediction has the gold label(s) ${labels}`;
  const known = modelLabels ? ` The model has ${listLabels(modelLabels)}.` : '';
  const hidden = unknown.some(([label]) => label === '-1')
    ? ' On the Hugging Face hub, -1 means unlabelled.'
    : '';
  return [
    `${cause}, so ${misses} gold item(s) count as misses.${known}${hidden} ` +
      'Rename them with --label-map GOLD=MODEL (labelMap), or leave them out with --ignore LABEL (ignore).',
  ];
}

export function warnOfUnusedNames(
  option: string,
  names: Iterable<string>,
  isUsed: (name: string) => boolean,
): string[] {
  const unused = [...names].filter((name) => !isUsed(name));
  if (unused.length === 0) return [];
  return [
    `${option} names ${listLabels(unused)}, which the data does not have. Check the spelling and letter case.`,
  ];
}
