// The rows of JSON and tables, brought to the shape of an Input.
import { placeOf, refuse } from './faults.js';
import { type Entry, type Fields, isFields, isList, parseEntry, type PlacedValue } from './gold/entry.js';
import { fromLabel, isTable, markedSpans, plainGold, type RowContext, toSpans } from './gold/fields.js';
import { COUNTS } from './gold/ranges.js';
import { readTokens } from './gold/tag-lists.js';
import { findGoldKey, type GoldKey, showsGold, withGold, withUsualKeys } from './guess/keys.js';
import type { Reading } from './options.js';
import { TOOLS } from './tools/index.js';
import { aggregated, fromBareList } from './tools/transformers.js';

const EMPTY_LIST =
  'An empty list of labels was read as "none holds". If nobody has labelled such rows yet, leave them out.';

function targetOf({ target, target_in_text: marked, text }: Fields, context: RowContext): unknown {
  // Many data sets call their class "target".
  if (typeof marked !== 'string' || !marked.trim()) return isFields(target) ? target : undefined;
  const spans = markedSpans(marked, text, 'target_in_text', context);
  if (spans.length <= 1) return spans.at(0);
  throw refuse('There are several targets in this row. Give each a row of its own.', context);
}

const hasScores = ({ scores, spans }: Fields) =>
  isFields(scores) ||
  (isList(spans) && spans.some((span) => isFields(span) && typeof span.score === 'number'));

/** An entry for each of a row's annotations, and none for a row whose text is null. */
function entriesOf(row: unknown, context: RowContext, guessGold?: GoldKey): Entry[] {
  if (isList(row))
    throw refuse('There is a JSON array in this row. Put each object on a line of its own.', context);
  if (!isFields(row)) return row === null ? [] : [parseEntry(row, context, context)];
  const { ignoreLabels, predicted, origin, index } = context;
  const tool = TOOLS.find(({ wrote }) => wrote(row));
  const data = tool?.data?.(row, context) ?? row;
  // A table's header has settled its keys.
  let fields = isTable(context) ? data : withUsualKeys(data, context);
  if (guessGold) fields = withGold(fields, guessGold(row, context));
  const id = fields.input_id ?? fields.id ?? row.id;
  const place = {
    index,
    origin: !ignoreLabels && hasScores(fields) ? { ...origin, predicted: true } : origin,
  };
  const multi = fields.labels !== undefined && (place.origin.predicted === true || 'suggested' in fields);

  // A table's cell holds no list, so a column of this name means something else.
  const covers = isList(fields.covers) ? fields.covers : undefined;

  const sentence = data === row && !multi ? readTokens(fields, context) : undefined;
  if (sentence) {
    const { text, words, tagged } = sentence;
    const record = { id, text, label: fromLabel(sentence.label).label, complete: fields.complete, covers };
    return [Object.assign(parseEntry(record, place, context), { words, tagged })];
  }
  if (fields.text === null && !predicted) return [];
  const [text, target] = [fields.text, targetOf(fields, context)];
  if (ignoreLabels) return [parseEntry({ id, text, target }, place, context)];
  const all = tool?.annotations(fields, context, row) ?? [plainGold(fields, context)];
  // doccano writes one for a row that nobody has labelled, too. Its old exports have "meta".
  const listed = fields.label ?? (row.meta && fields.labels);
  if (!predicted && !isTable(context) && isList(listed) && listed.length === 0) context.note(EMPTY_LIST);
  const shared = all.length > 1 ? `${String(origin.file)}:${String(origin.line ?? index)}` : undefined;
  return (all.length > 0 ? all : [{}]).map((gold) => {
    const { label, complete, counts = COUNTS.python, task = shared, rank, rejected, blank } = gold;
    const spans = isList(gold.spans) ? aggregated(gold.spans).flatMap(toSpans) : gold.spans;
    const entry = parseEntry({ id, text, target, spans, label, complete, covers }, place, context);
    return Object.assign(entry, { counts, task, rank, rejected, blank, multi });
  });
}

/** Takes rows out of the lists and wrappers that tools put them in. */
function unwrapped(placed: PlacedValue, { predicted }: Reading): PlacedValue[] {
  const { value } = placed;
  // spaCy's training pairs: [text, { entities }].
  const fromPair = (pair: unknown) =>
    isList(pair) && typeof pair[0] === 'string' && isFields(pair[1]) ? { ...pair[1], text: pair[0] } : pair;
  // NER Annotator's list of them.
  if (isFields(value) && isList(value.classes) && isList(value.annotations))
    return value.annotations.map((pair, index) => ({ ...placed, index, value: fromPair(pair) }));
  if (!isList(value)) return [placed];
  return [{ ...placed, value: (predicted ? fromBareList(value) : undefined) ?? fromPair(value) }];
}

export async function* readRows(values: AsyncIterable<PlacedValue>, file: string, reading: Reading) {
  const noted = new Set<string>();
  let [number, textless, firstTextless] = [0, 0, ''];
  const note = (message: string) => {
    if (!noted.has(message)) reading.warn(placeOf(context.origin) + message);
    noted.add(message);
  };
  // One for the file, since a copy for each row would take longer than reading it.
  const context: RowContext = { ...reading, origin: { file }, note };
  function read({ value, origin, index, labelNames }: PlacedValue, guessGold?: GoldKey) {
    [context.origin, context.index, context.labelNames] = [origin, index, reading.labelNames ?? labelNames];
    if (isTable(context) && (value as Fields).text === '')
      note('This row has no text, and was read as an empty document.');
    const entries = entriesOf(value, context, guessGold);
    if (entries.length === 0 && textless++ === 0) firstTextless = placeOf(origin);
    number++;
    for (const entry of entries) [entry.number, entry.labelNames] = [number, context.labelNames];
    return entries;
  }
  // Rows wait here until one shows where the gold is, or all of them can.
  const held: PlacedValue[] = [];
  let isShown = reading.ignoreLabels === true || reading.labelColumn !== undefined;
  for await (const placed of values) {
    for (const row of unwrapped(placed, reading)) {
      held.push(row);
      isShown ||= isFields(row.value) && showsGold(row.value, reading);
    }
    for (const row of isShown ? held.splice(0) : []) for (const entry of read(row)) yield entry;
  }
  const guessGold = isShown
    ? undefined
    : findGoldKey(held.map(({ value }) => value).filter(isFields), reading, file);
  for (const row of held) yield* read(row, guessGold);
  if (textless > 0)
    reading.warn(`${firstTextless}${textless} row(s) have null in place of a text, and were left out.`);
}
