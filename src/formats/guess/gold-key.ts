// Which key holds the gold, in a file of rows that has none of the usual ones.
import { AcclimateError } from '../../errors.js';
import { type Fields, isFields, isList, toSpans } from '../gold/fields.js';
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

/** JSON-MIN puts what was annotated between these two keys. */
function controlsOf(row: Fields): string[] {
  const keys = Object.keys(row);
  return keys.slice(keys.indexOf('id') + 1, Math.max(0, keys.indexOf('annotator')));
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
    const message = `The columns ${found
      .slice(0, 5)
      .map((key) => JSON.stringify(key))
      .join(' and ')} could each hold the gold. Name one with ${flagOf('label')}.`;
    throw new AcclimateError('FORMAT_UNCLEAR', message, { file });
  }
  const isFlag = (value: unknown) => /^"?(0|1|true|false)"?$/i.test(JSON.stringify(value ?? null));
  const flags = keys.filter((key) => rows.every((row) => isFlag(row[key])));
  if (flags.length < 2) return undefined;
  return (row) => Object.fromEntries(flags.map((key) => [key, /^(1|true)$/i.test(String(row[key]))]));
}
