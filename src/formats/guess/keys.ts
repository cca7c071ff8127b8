// Which keys of a row hold its text, its id and its gold.
import { refuse, type RowPlace, unclear } from '../faults.js';
import { type Fields, isFields, isList } from '../gold/entry.js';
import { type RowContext, toSpans } from '../gold/fields.js';
import { markIn } from '../gold/marks.js';
import { isTag } from '../gold/tokens.js';
import { share } from '../lists.js';
import { flagOf, OTHER_NAMES, OWN_COLUMNS, plainName, PREDICTED, TAG_KEYS, USUAL } from '../names.js';
import type { Reading } from '../options.js';
import { TOOLS } from '../tools/index.js';
import { labelStudioShort } from '../tools/label-studio.js';

const GOLD_KEYS = ['spans', 'ents', 'entities', 'cats'];
const SHOWING = [...GOLD_KEYS, 'label', 'labels', 'ner_tags', 'suggested'];
const NO_GOLD = Object.fromEntries([...GOLD_KEYS, ...TAG_KEYS].map((key) => [key, undefined]));
const LABEL_STUDIO = /^(annotator|created_at|updated_at|lead_time|agreement|_|unnamed:_\d+)$/;

const isPrediction = (key: string) => PREDICTED.test(plainName(key));

export const withGold = (fields: Fields, label: unknown): Fields => ({ ...fields, ...NO_GOLD, label });

/** Puts the text, id and gold under their usual keys. */
export function withUsualKeys(given: Fields, context: RowContext): Fields {
  const { textColumn, labelColumn, idColumn, named, predicted } = context;
  if (typeof given.text === 'string' && !predicted && !(textColumn ?? labelColumn ?? idColumn)) return given;
  const keys = Object.keys(given).filter((key) => given[key] !== undefined);
  const isOwn = 'suggested' in given || 'input_id' in given;
  const gold = predicted ? keys.find(isPrediction) : named.pick('label', keys);
  // The usual keys might hold guesses, or in predictions the gold.
  const fields = (gold ?? (labelColumn && !isOwn)) ? withGold(given, gold && given[gold]) : { ...given };
  for (const role of ['id', 'text'] as const) {
    const key = named.pick(role, keys);
    if (key !== undefined) fields[role] = given[key];
    else if (context[`${role}Column`] && !isOwn)
      context.note(`This row lacks the key that ${flagOf(role)} names, so the usual names were used.`);
  }
  if (fields.text !== undefined) return fields;
  // doccano once wrote the text as "data".
  const isText = (name: string) => name === 'text' || name === 'data' || OTHER_NAMES.text.test(name);
  const found = keys.filter((key) => isText(plainName(key))).map((key) => given[key]);
  const filled = found.filter((value) => typeof value === 'string');
  if (filled.length === 1 || (found.length === 1 && found[0] === null)) fields.text = filled.at(0) ?? null;
  return fields;
}

/** Label Studio's short exports have the gold under the name of its control, whatever else they have. */
export const showsGold = (row: Fields, { predicted }: Reading) =>
  (!('annotation_id' in row) && SHOWING.some((key) => key in row)) ||
  TOOLS.some((tool) => tool !== labelStudioShort && tool.wrote(row)) ||
  (predicted === true && Object.keys(row).some(isPrediction));

const isSpan = (span: unknown) =>
  isFields(span) && typeof span.start === 'number' && span.label !== undefined;
const holdsSpans = (value: unknown) =>
  isList(value) && value.length > 0 && (value.flatMap(toSpans).every(isSpan) || value.every(isTag));

function listed(keys: string[]): string {
  const shown = keys.slice(0, 8).map((key) => JSON.stringify(key));
  return shown.join(' and ') + (keys.length > shown.length ? ' and more' : '');
}

/** JSON-MIN puts what was annotated between these two keys. */
function controlsOf(row: Fields): string[] {
  const keys = Object.keys(row);
  return keys.slice(keys.indexOf('id') + 1, Math.max(0, keys.indexOf('annotator')));
}

/** The columns that are a label each: those that the caller names, or else those of marks. */
function labelColumns(rows: Fields[], keys: string[], { labelNames, warn }: Reading, file: string) {
  if (labelNames?.every((name) => rows.some((row) => name in row))) return labelNames;
  // A row of totals has no text. It and a stray word among 0 and 1 are faults of their rows, not of the column.
  const marked = keys.filter((key) => {
    const cells = rows.filter(({ text }) => text !== '').map((row) => row[key]);
    const strays = cells.filter((cell) => markIn(cell) === undefined);
    const areSlips =
      share(cells, (cell) => cell === '0' || cell === '1') >= 0.75 &&
      !strays.map(Number).some(Number.isFinite);
    return strays.length === 0 || areSlips;
  });
  // Beside many columns of 0 and 1, one of true and false is a note on the row, as in GoEmotions.
  const notes = marked.filter((key) => rows.some((row) => /^(true|false)$/i.test(String(row[key]))));
  const found = 2 * notes.length < marked.length ? marked.filter((key) => !notes.includes(key)) : marked;
  if (found.length < 2) return undefined;
  const others = keys.filter((key) => !found.includes(key));
  const chosen = `${found.length} columns were read as a label each (${listed(found)}), and not ${listed(others)}`;
  if (others.length > 0) warn(`${file}: ${chosen}. To choose others, name them all with --label-names.`);
  return found;
}

/** Gives a row's gold, in a shape that a `label` may have. */
export type GoldKey = (row: Fields, place: RowPlace) => unknown;

/** For a file whose rows do not show their gold. */
export function findGoldKey(rows: Fields[], reading: Reading, file: string): GoldKey | undefined {
  const isAnnotated = rows.some((row) => row.annotation_id);
  const named = [reading.textColumn ?? [], reading.idColumn ?? []].flat().map(plainName);
  const patterns = [OWN_COLUMNS, ...USUAL.text, ...USUAL.id, /^data$/, LABEL_STUDIO, PREDICTED];
  const isOther = (name: string) => !named.includes(name) && !patterns.some((own) => own.test(name));
  function keysOf(list: (row: Fields) => string[]): string[] {
    const filled = new Set(rows.flatMap((row) => list(row).filter((key) => row[key] != null)));
    return [...filled].filter((key) => isOther(plainName(key)));
  }
  const controls = isAnnotated ? keysOf(controlsOf) : [];
  const keys = controls.length > 0 ? controls : keysOf(Object.keys);
  const found = [
    keys.filter((key) => plainName(key) === 'label'),
    keys.filter((key) => rows.some((row) => holdsSpans(row[key]))),
    keys.filter((key) => OTHER_NAMES.label.test(plainName(key))),
    isAnnotated ? keys : [],
  ].find(({ length }) => length > 0);
  if (found?.length === 1) return (row) => row[found[0]];
  const remedy = `Name one with ${flagOf('label')}.`;
  if (found) throw unclear(`The columns ${listed(found)} could each hold the gold. ${remedy}`, { file });
  const columns = labelColumns(rows, keys, reading, file);
  function markOf(row: Fields, key: string, place: RowPlace) {
    const mark = markIn(row[key]);
    if (mark === undefined) throw refuse(`Wrong ${listed([key])} in this row. Write 0 or 1.`, place);
    return [key, mark] as const;
  }
  return columns && ((row, place) => Object.fromEntries(columns.map((key) => markOf(row, key, place))));
}
