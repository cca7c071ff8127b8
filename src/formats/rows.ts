// The rows of JSON and tables, brought to the shape of an Input.
import type { Range } from '../text/document.js';
import type { OffsetUnit } from '../text/offsets.js';
import { readJsonValues } from './json/jsonl.js';
import { annotatedGold } from './tools/label-studio.js';
import { parseInput, type PlacedValue } from './gold/entry.js';
import {
  type Fields,
  type Gold,
  goldOf,
  isFields,
  isList,
  markedSpans,
  refuse,
  type RowContext,
  toSpans,
} from './gold/fields.js';
import { readTokens } from './gold/tag-lists.js';
import type { TextStream } from './stream.js';
import { flagOf, givenName, indexOfName, OTHER_NAMES, plainName } from './guess/table-header.js';
import type { Reading, Row } from './types.js';

export type RowFormat = 'jsonl' | 'csv' | 'tsv' | 'parquet';

/** Puts the text, id and gold under their usual keys. */
function withUsualKeys(given: Fields, context: RowContext): Fields {
  const { textColumn, labelColumn, idColumn } = context;
  if (typeof given.text === 'string' && (textColumn ?? labelColumn ?? idColumn) === undefined) return given;
  const keys = Object.keys(given);
  const keyNamed = (name: string | undefined) => keys[indexOfName(keys, name)] as string | undefined;
  const isOwn = 'suggested' in given || 'input_id' in given;
  const fields = { ...given };
  const gold = keyNamed(labelColumn);
  if (gold !== undefined) {
    for (const key of [gold, 'spans', 'ents', 'entities', 'ner_tags', 'tags', 'labels'])
      fields[key] = undefined;
    fields.label = given[gold];
  } else if (labelColumn !== undefined && !isOwn) {
    // They might hold guesses.
    fields.label = fields.labels = undefined;
  }
  for (const role of ['id', 'text'] as const) {
    const key = keyNamed(givenName(role, context));
    if (key !== undefined) fields[role] = given[key];
    else if (givenName(role, context) !== undefined && !isOwn)
      context.note(`This row lacks the key that ${flagOf(role)} names, so the usual names were used.`);
  }
  if (fields.text === undefined) {
    // doccano once wrote the text as "data".
    const isText = (name: string) => name === 'text' || name === 'data' || OTHER_NAMES.text.test(name);
    const found = keys.filter((key) => typeof given[key] === 'string' && isText(plainName(key)));
    if (found.length === 1) fields.text = given[found[0]];
  }
  return fields;
}

function targetOf({ target, target_in_text: marked, text }: Fields, context: RowContext): unknown {
  // Many data sets call their class "target".
  if (typeof marked !== 'string' || !marked.trim()) return typeof target === 'object' ? target : undefined;
  const spans = markedSpans(marked, text, 'target_in_text', context);
  if (spans.length <= 1) return spans.at(0);
  throw refuse(context, (row) => `There are several targets in ${row}. Give each a row of its own.`);
}

interface Shaped {
  value: unknown;
  unit: OffsetUnit;
  words?: Range[];
}

/** `named` rows come from a table, whose header has settled their keys. */
function shape(value: unknown, named: boolean, context: RowContext): Shaped {
  // spaCy's training pairs: [text, { entities }].
  if (isList(value) && typeof value[0] === 'string' && isFields(value[1]))
    return shape({ ...value[1], text: value[0] }, named, context);
  if (isList(value))
    throw refuse(context, (row) => `There is a JSON array in ${row}. Put each object on a line of its own.`);
  if (!isFields(value)) return { value, unit: 'codePoint' };

  const task = value.text === undefined && isFields(value.data) ? value.data : undefined;
  const fields = named ? value : withUsualKeys(task ?? value, context);
  const id = fields.input_id ?? fields.id ?? value.id;
  const sentence = task ? undefined : readTokens(fields, context);
  if (sentence)
    return { value: { id, ...sentence, complete: fields.complete }, unit: 'index', words: sentence.words };

  let gold: Gold = {};
  if (!context.ignoreLabels)
    gold = task
      ? annotatedGold(value, context.place, context.labelColumn, context.note)
      : goldOf(fields, context);
  const spans = isList(gold.spans) ? gold.spans.flatMap(toSpans) : gold.spans;
  return {
    value: { id, text: fields.text, target: targetOf(fields, context), ...gold, spans },
    unit: 'codePoint',
  };
}

async function* readValues(
  stream: TextStream,
  format: RowFormat,
  reading: Reading,
): AsyncGenerator<PlacedValue> {
  try {
    if (format === 'jsonl') yield* readJsonValues(stream);
    else if (format === 'parquet') yield* (await import('./table/parquet.js')).readParquet(stream, reading);
    else yield* (await import('./table/read.js')).readTable(stream, format, reading);
  } finally {
    await stream.close();
  }
}

/** Not yet checked, since a prediction need not be a whole Input. */
export async function* readRecords(stream: TextStream, format: RowFormat, reading: Reading) {
  const noted = new Set<string>();
  for await (const { value, place, doubt, labelNames } of readValues(stream, format, reading)) {
    const note = (message: string) => {
      const { line } = place.origin;
      if (!noted.has(message))
        reading.warn(`${stream.file}${line === undefined ? '' : `:${line}`}: ${message}`);
      noted.add(message);
    };
    if (doubt) note(doubt);
    const context = { ...reading, labelNames: reading.labelNames ?? labelNames, place, note };
    yield { ...shape(value, format === 'csv' || format === 'tsv', context), place, note };
  }
}

export async function* readRows(
  stream: TextStream,
  format: RowFormat,
  reading: Reading,
): AsyncGenerator<Row> {
  const { ignoreLabels } = reading;
  for await (const { value, unit, words, place, note } of readRecords(stream, format, reading)) {
    const onMisplaced = () =>
      note(`A span's "text" is not what its offsets cover. Offsets in files count code points.`);
    const row = parseInput(value, place, { unit, ignoreLabels, onMisplaced });
    yield words ? { ...row, words } : row;
  }
}
