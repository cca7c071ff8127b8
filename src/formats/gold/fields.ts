// The gold of a row, in the ways that tools write it. The result is checked as an Input's is.
import { AcclimateError } from '../../errors.js';
import { Offsets } from '../../text/offsets.js';
import { PARTLY } from '../tools/label-studio.js';
import { parseMarkup } from './markup.js';
import { spansFromIndices } from './ranges.js';
import { nameOf, type RecordPlace } from './entry.js';
import type { Reading } from '../types.js';

export type Fields = Record<string, unknown>;

export interface RowContext extends Reading {
  place: RecordPlace;
  /** Warns once for each file. */
  note: (message: string) => void;
}

export interface Gold {
  spans?: unknown;
  label?: unknown;
  complete?: unknown;
}

/** What is read here besides the columns of a table, for a reader that must choose its columns. */
export const GOLD_KEYS = [
  'complete',
  'ents',
  'entities',
  'answer',
  'accept',
  '_view_id',
  '_is_binary',
  '_input_hash',
];

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
export const isList = (value: unknown): value is unknown[] => Array.isArray(value);

export const refuse = ({ place }: RowContext, describe: (row: string) => string) =>
  new AcclimateError('INPUT_INVALID', describe(nameOf(place)), place.origin);

export function markedSpans(marked: string, text: unknown, key: string, context: RowContext) {
  if (typeof text !== 'string') return [];
  const spans = parseMarkup(marked, text);
  if (!spans) {
    const form = 'Keep all of the text, and add only marks, as in: Rain since [June](Month).';
    throw refuse(context, (row) => `Without its marks, "${key}" in ${row} differs from the text. ${form}`);
  }
  return spansFromIndices(spans, new Offsets(text));
}

/** From `[start, end, label]`, doccano's `start_offset` or Label Studio's `labels`. */
export function toSpans(item: unknown): unknown[] {
  if (isList(item)) return [{ start: item[0], end: item[1], label: item[2] }];
  if (!isFields(item)) return [item];
  const span = { start: item.start_offset, end: item.end_offset, ...item };
  if (!isList(item.labels) || item.labels.length === 0) return [span];
  // Label Studio writes a line break in a span's text as a backslash and an n.
  const text = typeof item.text === 'string' && item.text.includes('\\n') ? undefined : item.text;
  return item.labels.map((label) => ({ ...span, text, label }));
}

const isSpanLike = (item: unknown) =>
  isList(item) || (isFields(item) && ('start' in item || 'start_offset' in item));

/** With `labelNames`, a whole number stands for a name, and -1 for no label, as on the Hugging Face hub. */
export function namedLabel(label: unknown, context: RowContext): unknown {
  const { labelNames } = context;
  if (typeof label === 'boolean') return String(label);
  const isNumber = typeof label === 'number' || (typeof label === 'string' && /^-?\d+$/.test(label));
  if (!labelNames || !isNumber) return label;
  const number = Number(label);
  if (number === -1 || number in labelNames) return labelNames[number];
  throw refuse(
    context,
    (row) =>
      `The label ${number} of ${row} is past the ${labelNames.length} names. ` +
      'Give them all with --label-names (labelNames).',
  );
}

/** A class, or a list: of one class, or of spans. */
function fromLabel(label: unknown, context: RowContext): Gold {
  if (!isList(label)) return { label: namedLabel(label, context) };
  if (label.length === 0) {
    context.note(
      'An empty list of labels was read as "no entity". If nobody has labelled such rows yet, leave them out.',
    );
    return { spans: [] };
  }
  if (label.some(isSpanLike)) return { spans: label };
  if (label.length === 1) return { label: namedLabel(label[0], context) };
  throw refuse(
    context,
    (row) => `There are several classes in ${row}, and a classifier gives one. Keep one.`,
  );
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

function plainGold(fields: Fields, context: RowContext): Gold {
  const { spans, label } = fromLabel(fields.label ?? fields.labels, context);
  return { spans: spansIn(fields, context) ?? spans, label, complete: fields.complete };
}

const CHECKED = {
  yes: /^(y(es)?|x|ok|true|1|✓|✔)$/i,
  partly: /^part(ly|ial(ly)?)$/i,
  no: /^(no?|false|0|)$/i,
};

/** What the person wrote, or else the guess if they checked it. */
function sheetGold(fields: Fields, context: RowContext): Gold {
  const checked = typeof fields.checked === 'string' ? fields.checked : '';
  const partly = CHECKED.partly.test(checked);
  const confirmed = partly || CHECKED.yes.test(checked);
  if (!confirmed && !CHECKED.no.test(checked))
    throw refuse(context, (row) => `Wrong "checked" in ${row}. Write yes or partly, or leave it empty.`);
  const complete = partly ? false : undefined;
  const guess = confirmed ? String(fields.suggested) : '';
  if ((fields.spans ?? fields.label) != null || !confirmed)
    return { ...plainGold(fields, context), complete };
  if ('spans' in fields) return { spans: markedSpans(guess, fields.text, 'suggested', context), complete };
  if ('label' in fields && guess.trim()) return { label: guess.trim() };
  throw refuse(
    context,
    (row) => `The guess of ${row} is checked, but it or the column "spans" or "label" is gone. Put it back.`,
  );
}

/** Prodigy keeps the model's guess in rows that were rejected, skipped or never shown. */
function prodigyGold(fields: Fields, context: RowContext): Gold {
  const { answer, accept, spans, _view_id: view, _is_binary: binary } = fields;
  if (answer !== 'accept') return {};
  if (isList(accept)) return accept.length > 0 ? fromLabel(accept, context) : {};
  if (view === 'classification' || (spans == null && fields.label != null)) return { label: fields.label };
  const kept = isList(spans)
    ? spans.filter((span) => !isFields(span) || (span.answer ?? 'accept') === 'accept')
    : spans;
  // A yes to one highlighted span says nothing of the others.
  return { spans: kept ?? [], complete: view === 'ner' || binary === true ? false : undefined };
}

/** Label Studio's JSON-MIN and CSV, which leave out the label of an annotation that marks nothing. */
function shortExportGold(fields: Fields, context: RowContext): Gold {
  if (!fields.annotation_id) return {};
  const { spans, label } = plainGold(fields, context);
  return {
    spans: spans ?? (label == null ? [] : undefined),
    label,
    complete: fields.coverage === PARTLY ? false : undefined,
  };
}

export function goldOf(fields: Fields, context: RowContext): Gold {
  if (typeof fields.suggested === 'string') return sheetGold(fields, context);
  if ('annotation_id' in fields && !context.predicted) return shortExportGold(fields, context);
  const answered = fields.answer === 'accept' || fields.answer === 'reject' || fields.answer === 'ignore';
  const isProdigy = (answered || '_input_hash' in fields) && !context.predicted;
  return isProdigy ? prodigyGold(fields, context) : plainGold(fields, context);
}
