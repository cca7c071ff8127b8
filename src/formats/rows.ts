// The rows of JSON and tables, brought to the shape of an Input.
import { type Entry, parseEntry, type PlacedValue, placeOf } from './gold/entry.js';
import {
  type Fields,
  fromLabel,
  type Gold,
  isFields,
  isList,
  markedSpans,
  plainGold,
  refuse,
  type RowContext,
  toSpans,
} from './gold/fields.js';
import { COUNTS } from './gold/ranges.js';
import { readTokens } from './gold/tag-lists.js';
import { isTag } from './gold/tokens.js';
import { findGoldKey, hasUsualGold } from './guess/gold-key.js';
import { flagOf, givenName, OTHER_NAMES, plainName, PREDICTED, TAG_KEYS } from './names.js';
import { TOOLS } from './tools/index.js';
import { labelStudioShort } from './tools/label-studio.js';
import { aggregated, fromBareList } from './tools/transformers.js';
import type { Reading } from './types.js';

const withGold = (fields: Fields, label: unknown): Fields => ({
  ...fields,
  ...Object.fromEntries([...TAG_KEYS, 'spans', 'ents', 'entities', 'cats'].map((key) => [key, undefined])),
  label,
});

/** Puts the text, id and gold under their usual keys. */
function withUsualKeys(given: Fields, context: RowContext): Fields {
  const { textColumn, labelColumn, idColumn, named, predicted } = context;
  if (typeof given.text === 'string' && !predicted && (textColumn ?? labelColumn ?? idColumn) === undefined)
    return given;
  const keys = Object.keys(given).filter((key) => given[key] !== undefined);
  const isOwn = 'suggested' in given || 'input_id' in given;
  const gold = predicted
    ? keys.find((key) => PREDICTED.test(plainName(key)))
    : (keys[named.find('label', keys)] as string | undefined);
  // The usual keys might hold guesses, or in predictions the gold.
  const isReplaced = gold !== undefined || (labelColumn !== undefined && !isOwn);
  const fields = isReplaced ? withGold(given, gold && given[gold]) : { ...given };
  for (const role of ['id', 'text'] as const) {
    const key = keys[named.find(role, keys)] as string | undefined;
    if (key !== undefined) fields[role] = given[key];
    else if (givenName(role, context) !== undefined && !isOwn)
      context.note(`This row lacks the key that ${flagOf(role)} names, so the usual names were used.`);
  }
  if (fields.text === undefined) {
    // doccano once wrote the text as "data".
    const isText = (name: string) => name === 'text' || name === 'data' || OTHER_NAMES.text.test(name);
    const found = keys.filter((key) => isText(plainName(key)));
    const filled = found.filter((key) => typeof given[key] === 'string');
    if (filled.length === 1) fields.text = given[filled[0]];
    else if (found.length === 1 && given[found[0]] === null) fields.text = null;
  }
  return fields;
}

function targetOf({ target, target_in_text: marked, text }: Fields, context: RowContext): unknown {
  // Many data sets call their class "target".
  if (typeof marked !== 'string' || !marked.trim()) return isFields(target) ? target : undefined;
  const spans = markedSpans(marked, text, 'target_in_text', context);
  if (spans.length <= 1) return spans.at(0);
  throw refuse(context, (row) => `There are several targets in ${row}. Give each a row of its own.`);
}

const hasScores = ({ scores, spans }: Fields) =>
  isFields(scores) ||
  (isList(spans) && spans.some((span) => isFields(span) && typeof span.score === 'number'));

/** An entry for each of a row's annotations, and none for a row whose text is null. */
function entriesOf(row: unknown, context: RowContext, guessGold?: (row: Fields) => unknown): Entry[] {
  if (isList(row))
    throw refuse(
      context,
      (name) => `There is a JSON array in ${name}. Put each object on a line of its own.`,
    );
  if (!isFields(row)) return row === null ? [] : [parseEntry(row, context, COUNTS.python, context)];
  const { ignoreLabels, predicted, origin, index, labelNames } = context;
  const tool = TOOLS.find(({ wrote }) => wrote(row));
  const data = tool?.data?.(row, context) ?? row;
  // A table's header has settled its keys.
  const isTable = origin.format === 'csv' || origin.format === 'tsv';
  let fields = isTable ? data : withUsualKeys(data, context);
  if (guessGold) fields = withGold(fields, guessGold(row));
  const id = fields.input_id ?? fields.id ?? row.id;
  const place = {
    index,
    origin: !ignoreLabels && hasScores(fields) ? { ...origin, predicted: true } : origin,
  };

  const multi = fields.labels !== undefined && (place.origin.predicted === true || 'suggested' in fields);
  const sentence = data === row && !multi ? readTokens(fields, context) : undefined;
  if (sentence) {
    const areTags =
      isList(fields.label) ||
      (typeof fields.label === 'string' &&
        fields.label
          .trim()
          .split(/[\s,]+/)
          .every(isTag));
    const { label } = ignoreLabels || (sentence.tagged && areTags) ? ({} as Gold) : fromLabel(fields.label);
    const record = { id, text: sentence.text, label, complete: fields.complete };
    return [{ ...parseEntry(record, place, COUNTS.exact, context), ...sentence, labelNames }];
  }
  if (fields.text === null && !predicted) return [];
  const input = { id, text: fields.text, target: targetOf(fields, context) };
  if (ignoreLabels) return [parseEntry(input, place, COUNTS.python, context)];
  const all = tool?.annotations(fields, context, row) ?? [plainGold(fields, context)];
  // doccano writes one for a row that nobody has labelled, too. Its old exports have "meta".
  const listed = fields.label ?? (row.meta && fields.labels);
  if (!predicted && !isTable && isList(listed) && listed.length === 0)
    context.note(
      'An empty list of labels was read as "none holds". If nobody has labelled such rows yet, leave them out.',
    );
  const task = all.length > 1 ? { task: `${String(origin.file)}:${String(origin.line ?? index)}` } : {};
  return (all.length > 0 ? all : [{} as Gold]).map(({ spans, label, complete, counts, ...provenance }) => {
    const record = {
      ...input,
      spans: isList(spans) ? aggregated(spans).flatMap(toSpans) : spans,
      label,
      complete,
    };
    return Object.assign(parseEntry(record, place, counts ?? COUNTS.python, context), task, provenance, {
      multi,
      labelNames,
    });
  });
}

/** Takes rows out of the lists and wrappers that tools put them in. */
function* unwrapped(placed: PlacedValue, { predicted }: Reading): Generator<PlacedValue> {
  const { value } = placed;
  // spaCy's training pairs: [text, { entities }].
  const fromPair = (pair: unknown) =>
    isList(pair) && typeof pair[0] === 'string' && isFields(pair[1]) ? { ...pair[1], text: pair[0] } : pair;
  // NER Annotator's list of them.
  if (isFields(value) && isList(value.classes) && isList(value.annotations))
    for (const [index, pair] of value.annotations.entries())
      yield { ...placed, index, value: fromPair(pair) };
  else yield { ...placed, value: (predicted ? fromBareList(value) : undefined) ?? fromPair(value) };
}

export async function* readRows(
  values: AsyncIterable<PlacedValue>,
  file: string,
  reading: Reading,
): AsyncGenerator<Entry> {
  const noted = new Set<string>();
  const textless = { count: 0, first: '' };
  let number = 0;
  // One for the file, since a copy for each row would take longer than reading it.
  const context: RowContext = {
    ...reading,
    origin: { file },
    note(message) {
      if (!noted.has(message)) reading.warn(placeOf(context.origin) + message);
      noted.add(message);
    },
  };
  function* read(rows: PlacedValue[], guessGold?: (row: Fields) => unknown): Generator<Entry> {
    for (const { value, origin, index, doubt, labelNames } of rows) {
      Object.assign(context, { origin, index, labelNames: reading.labelNames ?? labelNames });
      if (doubt) context.note(doubt);
      const entries = entriesOf(value, context, guessGold);
      if (entries.length === 0 && textless.count++ === 0) textless.first = placeOf(origin);
      number++;
      for (const entry of entries) yield Object.assign(entry, { number });
    }
  }
  // Rows wait here until one shows where the gold is, or all of them can.
  let held: PlacedValue[] | undefined =
    reading.ignoreLabels || reading.labelColumn !== undefined ? undefined : [];
  const showsGold = (row: Fields) =>
    hasUsualGold(row) ||
    TOOLS.some((tool) => tool !== labelStudioShort && tool.wrote(row)) ||
    (reading.predicted === true && Object.keys(row).some((key) => PREDICTED.test(plainName(key))));
  for await (const placed of values) {
    for (const row of unwrapped(placed, reading)) {
      held?.push(row);
      if (held && !(isFields(row.value) && showsGold(row.value))) continue;
      yield* read(held ?? [row]);
      held = undefined;
    }
  }
  if (held) yield* read(held, findGoldKey(held.map(({ value }) => value).filter(isFields), reading, file));
  if (textless.count > 0)
    reading.warn(
      `${textless.first}${textless.count} row(s) have null in place of a text, and were left out.`,
    );
}
