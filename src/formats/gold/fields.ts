// The gold of a row, in the shapes that many tools share. The result is checked as an Input's is.
import { Offsets } from '../../text/offsets.js';
import { refuse, type RowPlace } from '../faults.js';
import type { Reading } from '../options.js';
import { type Entry, type Fields, isFields, isList } from './entry.js';
import { parseMarkup } from './markup.js';
import { spansFromIndices } from './ranges.js';

/** `note` warns once for each file. */
export type RowContext = Reading & RowPlace & { note: (message: string) => void };

export type Gold = Partial<Record<'spans' | 'label' | 'complete', unknown>> &
  Pick<Entry, 'counts' | 'blank' | 'task' | 'rank' | 'rejected'>;

/** What a labelling tool or a library writes in its rows. */
export interface Tool {
  wrote: (row: Fields) => boolean;
  /** The part of the row that holds the text. */
  data?: (row: Fields, context: RowContext) => Fields;
  /** `fields` are that part, with the text, id and gold under their usual keys. */
  annotations: (fields: Fields, context: RowContext, row: Fields) => Gold[];
}

export const isTable = ({ origin }: RowPlace) => origin.format === 'csv' || origin.format === 'tsv';

export function markedSpans(marked: string, text: unknown, key: string, place: RowPlace) {
  if (typeof text !== 'string') return [];
  const spans = parseMarkup(marked, text)?.map((span) => ({
    ...span,
    text: text.slice(span.start, span.end),
  }));
  if (spans) return spansFromIndices(spans, new Offsets(text));
  const form = 'Keep all of the text, and add only marks, as in: Rain since [June](Month).';
  throw refuse(`Without its marks, "${key}" in this row differs from the text. ${form}`, place);
}

/** From `[start, end, label]`, or an object under any of the usual names. */
export function toSpans(item: unknown): unknown[] {
  if (isList(item)) return [{ start: item[0], end: item[1], label: item[2] }];
  if (!isFields(item)) return [item];
  const { start = item.start_offset ?? item.start_char, end = item.end_offset ?? item.end_char } = item;
  const { label: own = item.entity_group ?? item.type ?? item.entity, labels, fragments, text } = item;
  return (isList(labels) && labels.length > 0 ? labels : [own]).map((label) => ({
    start,
    end,
    label,
    fragments,
    text,
  }));
}

const isSpanLike = (item: unknown) =>
  isList(item) || (isFields(item) && ('start' in item || 'start_offset' in item || 'start_char' in item));

/** With `names`, a whole number stands for one, and -1 for no label, as on the Hugging Face hub. */
export function namedLabel<Label>(label: Label, names: Reading['labelNames'], place: RowPlace) {
  const isNumber = typeof label === 'number' || (typeof label === 'string' && /^-?\d+$/.test(label));
  if (!names || !isNumber) return label;
  const number = Number(label);
  if (number === -1 || number === -100 || number in names) return names[number] as string | undefined;
  const remedy = 'Give them all with --label-names (labelNames).';
  throw refuse(`The label ${number} of this row is past the ${names.length} names. ${remedy}`, place);
}

/** A class, several, a mark for each, or a list of spans. */
export function fromLabel(label: unknown): Gold {
  if (isFields(label) && isList(label.choices)) return fromLabel(label.choices);
  if (label === '') return { blank: true };
  return isList(label) && (label.length === 0 || label.some(isSpanLike)) ? { spans: label } : { label };
}

function spansIn({ spans, ents, entities, text }: Fields, place: RowPlace): unknown {
  if (typeof spans === 'string') return markedSpans(spans, text, 'spans', place);
  if (spans != null && !isFields(spans)) return spans;
  // spaCy keeps named groups under "spans".
  const groups = Object.values(spans ?? {});
  const given = [ents, spans?.sc ?? (groups.length === 1 ? groups[0] : undefined), entities];
  const lists = given.filter(isList).filter((list) => list.every(isSpanLike));
  return lists.find((list) => list.length > 0) ?? lists.at(0) ?? spans;
}

export function plainGold(fields: Fields, place: RowPlace): Gold {
  const spans = spansIn(fields, place);
  const { label, labels, scores, cats, complete } = fields;
  // The zero-shot pipeline of transformers lists every label.
  const scored = isList(labels) && isList(scores) && labels.length > 1;
  const listed = scored ? Object.fromEntries(labels.map((name, at) => [String(name), scores[at]])) : labels;
  const gold = fromLabel(label ?? listed ?? (spans == null ? cats : undefined));
  const blank = gold.blank ?? (label === null && isTable(place));
  return { spans: spans ?? gold.spans, label: gold.label, complete, blank };
}
