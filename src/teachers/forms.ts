// For each task: what a teacher is asked for, and how its answer becomes labels. Nothing else is taken from an answer.
import type { Document, LabelledSpan, TaskName } from '../text/document.js';
import { type Labels, OUTSIDE } from '../text/labels.js';
import { placeQuotes, type Quote } from './place.js';

/** What is kept of an answer. It has no `labels` if nothing in it could be used. */
export interface Answer {
  labels?: Labels | undefined;
  unplaced: number;
  unknownLabels: number;
}

export const UNUSABLE: Answer = { unplaced: 0, unknownLabels: 0 };

/** A teacher's label as it is wanted, or undefined if it is unknown. */
export type Namer = (label: unknown) => string | undefined;

interface Form {
  /** What to do, which the labels' names follow. */
  instruction: string;
  /** The answer's shape, for a server that ignores the schema. */
  sample: string;
  /** The answer's one property, given the schema of a label. */
  schema(label: object): Record<string, object>;
  /** The answer that a labelled document would be given. */
  write(document: Document): object;
  /** Undefined if the value has another shape. */
  read(value: unknown, text: string, nameOf: Namer): Answer | undefined;
}

const fieldsOf = (value: unknown) => Object(value) as Record<string, unknown>;
const listIn = (...places: unknown[]) => places.find((each): each is unknown[] => Array.isArray(each));

export const objectSchema = (properties: Record<string, object>) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

/** What a faulty answer leaves unmarked is unknown, and not absent. */
function partly(labels: Labels, kept: number, faults: Omit<Answer, 'labels'>, value: unknown): Answer {
  const isFaulty = faults.unplaced + faults.unknownLabels > 0;
  if (isFaulty && kept === 0) return faults;
  return {
    ...faults,
    labels: isFaulty || fieldsOf(value).complete === false ? { ...labels, complete: false } : labels,
  };
}

function isRangeOf(text: string, start: unknown, end: unknown): boolean {
  const isEdge = (at: unknown): at is number =>
    Number.isInteger(at) && (text.codePointAt(Number(at) - 1) ?? 0) <= 0xffff;
  return (
    isEdge(start) &&
    isEdge(end) &&
    start >= 0 &&
    end <= text.length &&
    end > start &&
    /\S/.test(text.slice(start, end))
  );
}

function readSpans(value: unknown, text: string, nameOf: Namer): Answer | undefined {
  const items = listIn(value, fieldsOf(value).spans, fieldsOf(value).entities);
  if (!items) return undefined;
  const found: (LabelledSpan | undefined)[] = [];
  const quotes: Quote[] = [];
  let unknownLabels = 0;
  for (const { start, end, text: phrase, type, label: given = type } of items.map(fieldsOf)) {
    const label = nameOf(given);
    const range = { start: Number(start), end: Number(end) };
    const isQuoted = typeof phrase === 'string';
    if (label === OUTSIDE) continue;
    if (label === undefined) unknownLabels++;
    else if (isRangeOf(text, start, end) && (!isQuoted || text.slice(range.start, range.end) === phrase))
      found.push({ ...range, label });
    else if (isQuoted) quotes.push({ text: phrase, label });
    else found.push(undefined);
  }
  const all = quotes.length > 0 ? [...found, ...placeQuotes(text, quotes)] : found;
  const spans: LabelledSpan[] = [];
  for (const span of all
    .filter((each) => each !== undefined)
    .sort((a, b) => a.start - b.start || b.end - a.end))
    if (span.start >= (spans.at(-1)?.end ?? 0)) spans.push(span);
  return partly({ spans }, spans.length, { unplaced: all.length - spans.length, unknownLabels }, value);
}

export const FORMS: Record<TaskName, Form> = {
  tagging: {
    instruction:
      'List the phrases in the text that have one of the labels below. Copy each phrase exactly as it is written. ' +
      'List them in the order of the text, and list a repeated phrase each time. Phrases must not overlap. ' +
      'If there are none, give an empty list.',
    sample: '{"spans":[{"text":"PHRASE","label":"LABEL"}]}',
    schema: (label) => ({
      spans: { type: 'array', items: objectSchema({ text: { type: 'string' }, label }) },
    }),
    write: ({ text, spans = [] }) => ({
      spans: spans
        .filter(({ label }) => label !== OUTSIDE)
        .sort((a, b) => a.start - b.start)
        .map(({ start, end, label }) => ({ text: text.slice(start, end), label })),
    }),
    read: readSpans,
  },
  classification: {
    instruction: 'Choose the one of the labels below that fits the text best.',
    sample: '{"label":"LABEL"}',
    schema: (label) => ({ label }),
    write: ({ label }) => ({ label }),
    read(value, _, nameOf) {
      const given = fieldsOf(value).label;
      // A bare word is an answer only if it is a label.
      const label = nameOf(given ?? value);
      if (label !== undefined) return { ...UNUSABLE, labels: { label } };
      return given === undefined ? undefined : { ...UNUSABLE, unknownLabels: 1 };
    },
  },
  'multi-label': {
    instruction: 'List all of the labels below that apply to the text. There may be several, or none.',
    sample: '{"labels":["LABEL"]}',
    schema: (label) => ({ labels: { type: 'array', items: label } }),
    write: ({ label, labels = label === undefined ? [] : [label] }) => ({ labels }),
    read(value, _, nameOf) {
      const named = listIn(value, fieldsOf(value).labels)?.map(nameOf);
      if (!named) return undefined;
      const known = named.filter((label) => label !== undefined);
      const faults = { unplaced: 0, unknownLabels: named.length - known.length };
      return partly({ labels: [...new Set(known)] }, known.length, faults, value);
    },
  },
};
