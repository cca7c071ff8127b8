// A text's class. Every way of giving it several comes to `classOf`.
import { AcclimateError } from '../../errors.js';
import { type Entry, nameOf } from './entry.js';
import { isTag } from './tokens.js';

/** As the shared task marks what a classifier is asked about. */
export const hasMarkers = (text: string) => text.includes('<e>') && text.includes('</e>');

const ifMeant = (label: string) => `name it in --label-map, as ${label}=${label} (labelMap).`;

/** A class may have a comma in its name, so the other labels must show that this one joins several. */
function splitClasses(label: string, all: ReadonlySet<string>): string[] {
  for (const separator of ',;|#') {
    const parts = label.split(separator).map((part) => part.trim());
    if (parts.length < 2 || parts.includes('')) continue;
    const known = parts.filter((part) => all.has(part)).length;
    const isTight = !label.includes(`${separator} `);
    if (known === parts.length || (isTight && (known > 0 || /\p{L}[,;]\p{L}/u.test(label)))) return parts;
  }
  return [label];
}

export function classOf(entry: Entry, isJoined = false): string | undefined {
  const { label, number, origin } = entry;
  if (!Array.isArray(label)) return label;
  const classes = [...new Set(label)];
  if (classes.length === 1) return classes[0];
  const row = number === undefined ? nameOf(entry) : `row ${number}`;
  const message =
    classes.length === 0
      ? `There is no class in ${row}, as in multi-label data, and a classifier gives one. Give it a class of its own.`
      : `There are several classes in ${row} (${classes.length === 2 ? 'two' : classes.length} classes), and a classifier gives one. ` +
        `Keep one${isJoined ? `. If this is one class, ${ifMeant('CLASS')}` : '.'}`;
  throw new AcclimateError('INPUT_INVALID', message, origin);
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

/** Each entry's class. */
export function classesOf(entries: Entry[], meant: ReadonlySet<string>): (string | undefined)[] {
  const all = new Set(entries.flatMap(({ label }) => label ?? []));
  if (!meant.has('-1')) refuseHiddenLabels(entries, all);
  if (all.has('O') && [...all].every(isTag) && [...all].some((tag) => tag !== 'O' && !meant.has(tag))) {
    const message =
      'These classes are the tags of tokens. Give a token on each row of CSV or CoNLL, or lists of "tokens" and "ner_tags".';
    throw new AcclimateError(
      'INPUT_INVALID',
      message,
      entries.find(({ label }) => label !== undefined)?.origin,
    );
  }
  const split = new Map(
    [...all].map((label) => [label, meant.has(label) ? [label] : splitClasses(label, all)]),
  );
  return entries.map((entry) => {
    const parts = typeof entry.label === 'string' ? split.get(entry.label) : undefined;
    return parts && parts.length > 1 ? classOf({ ...entry, label: parts }, true) : classOf(entry);
  });
}
