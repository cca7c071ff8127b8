// The gold of a row, in the shapes that many tools share. The result is checked as an Input's is.
import { AcclimateError } from '../../errors.js';
import { Offsets } from '../../text/offsets.js';
import type { Reading } from '../types.js';
import { nameOf, type Provenance, type RecordPlace } from './entry.js';
import { parseMarkup } from './markup.js';
import { type Count, rangeFromIndices } from './ranges.js';

export type Fields = Record<string, unknown>;

export interface RowContext extends Reading, RecordPlace {
  /** Warns once for each file. */
  note: (message: string) => void;
}

export interface Gold extends Provenance {
  spans?: unknown;
  label?: unknown;
  complete?: unknown;
  counts?: readonly Count[];
  blank?: boolean;
}

/** What a labelling tool or a library writes in its rows. */
export interface Tool {
  wrote: (row: Fields) => boolean;
  /** The part of the row that holds the text. */
  data?: (row: Fields, context: RowContext) => Fields;
  /** `fields` are that part, with the text, id and gold under their usual keys. */
  annotations: (fields: Fields, context: RowContext, row: Fields) => Gold[];
}

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
export const isList = (value: unknown): value is unknown[] => Array.isArray(value);

export const refuse = (context: RecordPlace, describe: (row: string) => string) =>
  new AcclimateError('INPUT_INVALID', describe(nameOf(context)), context.origin);

export function markedSpans(marked: string, text: unknown, key: string, context: RowContext) {
  if (typeof text !== 'string') return [];
  const spans = parseMarkup(marked, text);
  if (!spans) {
    const form = 'Keep all of the text, and add only marks, as in: Rain since [June](Month).';
    throw refuse(context, (row) => `Without its marks, "${key}" in ${row} differs from the text. ${form}`);
  }
  const offsets = new Offsets(text);
  return spans.map((span) => ({
    ...span,
    ...rangeFromIndices(span, offsets),
    text: text.slice(span.start, span.end),
  }));
}

/** From `[start, end, label]`, or an object under any of the usual names. */
export function toSpans(item: unknown): unknown[] {
  if (isList(item)) return [{ start: item[0], end: item[1], label: item[2] }];
  if (!isFields(item)) return [item];
  const span = {
    start: item.start_offset ?? item.start_char,
    end: item.end_offset ?? item.end_char,
    label: item.entity_group ?? item.type ?? item.entity,
    ...item,
  };
  return isList(item.labels) && item.labels.length > 0
    ? item.labels.map((label) => ({ ...span, label }))
    : [span];
}

export const isSpanLike = (item: unknown) =>
  isList(item) || (isFields(item) && ('start' in item || 'start_offset' in item || 'start_char' in item));

/** With `labelNames`, a whole number stands for a name, and -1 for no label, as on the Hugging Face hub. */
export function namedLabel(label: unknown, labelNames: Reading['labelNames'], place: RecordPlace): unknown {
  const isNumber = typeof label === 'number' || (typeof label === 'string' && /^-?\d+$/.test(label));
  if (!labelNames || !isNumber) return label;
  const number = Number(label);
  if (number === -1 || number === -100 || number in labelNames) return labelNames[number];
  throw refuse(
    place,
    (row) =>
      `The label ${number} of ${row} is past the ${labelNames.length} names. ` +
      'Give them all with --label-names (labelNames).',
  );
}

/** A class, several, a mark for each, or a list of spans. */
export function fromLabel(label: unknown): Gold {
  if (isFields(label) && isList(label.choices)) return fromLabel(label.choices);
  if (label === '') return { blank: true };
  return isList(label) && (label.length === 0 || label.some(isSpanLike)) ? { spans: label } : { label };
}

function spansIn({ spans, ents, entities, text }: Fields, context: RowContext): unknown {
  if (typeof spans === 'string') return markedSpans(spans, text, 'spans', context);
  if (spans != null && !isFields(spans)) return spans;
  // spaCy keeps named groups under "spans".
  const groups = Object.values(spans ?? {});
  const lists = [ents, spans?.sc ?? (groups.length === 1 ? groups[0] : undefined), entities]
    .filter(isList)
    .filter((list) => list.every(isSpanLike));
  return lists.find((list) => list.length > 0) ?? lists.at(0) ?? spans;
}

export function plainGold(fields: Fields, context: RowContext): Gold {
  const spans = spansIn(fields, context);
  const { label, labels, scores, cats, complete } = fields;
  // The zero-shot pipeline of transformers lists every label.
  const scored = isList(labels) && isList(scores) && labels.length > 1;
  const listed = scored ? Object.fromEntries(labels.map((name, at) => [String(name), scores[at]])) : labels;
  const gold = fromLabel(label ?? listed ?? (spans == null ? cats : undefined));
  const isEmptyCell = label === null && (context.origin.format === 'csv' || context.origin.format === 'tsv');
  return { ...gold, spans: spans ?? gold.spans, complete, ...(isEmptyCell && { blank: true }) };
}
