// Which key holds the gold, in a file of rows that has none of the usual ones.
import { AcclimateError } from '../../errors.js';
import { type Fields, isFields, isList, toSpans } from '../gold/fields.js';
import { markIn } from '../gold/marks.js';
import { isTag } from '../gold/tokens.js';
import { flagOf, OTHER_NAMES, OWN_COLUMNS, plainName, PREDICTED, TOKEN_KEYS } from '../names.js';
import type { Reading } from '../types.js';

const USUAL = ['label', 'labels', 'spans', 'ents', 'entities', 'ner_tags', 'cats', 'suggested'];
const LABEL_STUDIO = /^(annotator|created_at|updated_at|lead_time|agreement|_|unnamed:_\d+)$/;

/** Label Studio's short exports have the gold under the name of its control, whatever else they have. */
export const hasUsualGold = (row: Fields) => !('annotation_id' in row) && USUAL.some((key) => key in row);

const isSpan = (span: unknown) =>
  isFields(span) && typeof span.start === 'number' && span.label !== undefined;
const holdsSpans = (value: unknown) =>
  isList(value) && value.length > 0 && (value.flatMap(toSpans).every(isSpan) || value.every(isTag));

const listed = (keys: string[]) =>
  keys
    .slice(0, 8)
    .map((key) => JSON.stringify(key))
    .join(' and ') + (keys.length > 8 ? ' and more' : '');

/** JSON-MIN puts what was annotated between these two keys. */
function controlsOf(row: Fields): string[] {
  const keys = Object.keys(row);
  return keys.slice(keys.indexOf('id') + 1, Math.max(0, keys.indexOf('annotator')));
}

/** The columns that are a label each: those that the caller names, or else those of marks. */
function labelColumns(rows: Fields[], keys: string[], { labelNames, warn }: Reading, file: string): string[] {
  if (labelNames?.every((name) => rows.some((row) => name in row))) return [...labelNames];
  const marked = keys.filter((key) => rows.every((row) => markIn(row[key]) !== undefined));
  // Beside many columns of 0 and 1, one of true and false is a note on the row, as in GoEmotions.
  const notes = marked.filter((key) =>
    rows.some((row) => /^"?(true|false)"?$/i.test(JSON.stringify(row[key]))),
  );
  const found = 2 * notes.length < marked.length ? marked.filter((key) => !notes.includes(key)) : marked;
  if (found.length < 2) return [];
  const others = keys.filter((key) => !found.includes(key));
  if (others.length > 0)
    warn(
      `${file}: ${found.length} columns were read as a label each (${listed(found)}), and not ${listed(others)}. ` +
        'To choose others, name them all with --label-names (labelNames).',
    );
  return found;
}

/** Gives a row's gold, in a shape that a `label` may have. */
export function findGoldKey(
  rows: Fields[],
  reading: Reading,
  file: string,
): ((row: Fields) => unknown) | undefined {
  const isAnnotated = rows.some((row) => row.annotation_id);
  const isOther = (name: string) =>
    !['text', 'id', 'data', reading.textColumn, reading.idColumn, ...OWN_COLUMNS, ...TOKEN_KEYS].some(
      (key) => key !== undefined && plainName(key) === name,
    ) && ![OTHER_NAMES.text, OTHER_NAMES.id, LABEL_STUDIO, PREDICTED].some((pattern) => pattern.test(name));
  const keysOf = (list: (row: Fields) => string[]) =>
    [...new Set(rows.flatMap((row) => list(row).filter((key) => row[key] != null)))].filter((key) =>
      isOther(plainName(key)),
    );
  const controls = isAnnotated ? keysOf(controlsOf) : [];
  const keys = controls.length > 0 ? controls : keysOf(Object.keys);
  const tests: ((key: string) => boolean)[] = [
    (key) => plainName(key) === 'label',
    (key) => rows.some((row) => holdsSpans(row[key])),
    (key) => OTHER_NAMES.label.test(plainName(key)),
    () => isAnnotated,
  ];
  for (const test of tests) {
    const found = keys.filter(test);
    if (found.length === 1) return (row) => row[found[0]];
    if (found.length === 0) continue;
    const message = `The columns ${listed(found)} could each hold the gold. Name one with ${flagOf('label')}.`;
    throw new AcclimateError('FORMAT_UNCLEAR', message, { file });
  }
  const columns = labelColumns(rows, keys, reading, file);
  if (columns.length === 0) return undefined;
  // What is no mark stays, for the check of the row to find.
  const markOr = (value: unknown) => (markIn(value) === undefined ? value : markIn(value));
  return (row) => Object.fromEntries(columns.map((key) => [key, markOr(row[key])]));
}
