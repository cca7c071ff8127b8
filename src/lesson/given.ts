// Checks what a caller gives a lesson, and brings it under the types' keys.
import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import { parseOptions } from '../options.js';
import type { Task } from '../tasks/index.js';
import type { LabelledSpan, Range } from '../text/document.js';
import { renamedIn } from '../text/labels.js';
import { namesWanted, UNNAMED } from '../workspace/label-set.js';
import type { Ledger, Text } from './ledger.js';
import type { Marks } from './types.js';

const MOST_TYPES = 500;
export const LONGEST_GUIDELINES = 100_000;

const range = z.object({ start: z.int().min(0), end: z.int().min(0) });
const name = z.union([z.string(), z.number()]).transform(String);
const typeName = z
  .string()
  .trim()
  .min(1)
  .max(100)
  .regex(/^\P{Cc}*$/u, 'expected one line');

export const SCHEMAS = {
  id: z.object({ id: z.string() }),
  answer: z.object({
    id: z.string(),
    spans: z.array(range.extend({ label: name, fragments: z.array(range).optional() })).optional(),
    label: name.optional(),
    labels: z.array(name).optional(),
  }),
  marks: z.object({ places: z.array(range.extend({ id: z.string() })), label: name }),
  name: z.object({ name: z.string() }),
  guidelines: z.object({ text: z.string().max(LONGEST_GUIDELINES) }),
  listing: z.object({
    text: z.string().max(1000).optional(),
    only: z.enum(['incomplete', 'skipped']).optional(),
    offset: z.int().min(0).default(0),
    limit: z.int().min(1).default(50),
  }),
};

export const invalid = (message: string) => new AcclimateError('INPUT_INVALID', message);

export function keyFor(ledger: Ledger, given: string): string {
  const key = ledger.keyOf(given);
  if (key !== undefined) return key;
  const shown = /^[\w.-]{1,32}$/.test(given) ? ` "${given}"` : ' of that name';
  throw invalid(`The lesson has no type${shown}. Use one of its types, or add it first.`);
}

/** For a type that is added, or for the one with `key`. */
export function newName(ledger: Ledger, task: Task, given: string, key?: string): string {
  const { name: own } = parseOptions(z.object({ name: typeName }), { name: given });
  if (UNNAMED.includes(own) || !namesWanted([own, ...UNNAMED], task).includes(own))
    throw invalid('That name stands for what has no type. Choose another.');
  if ((ledger.keyOf(own) ?? key) !== key)
    throw invalid('There is a type of that name already. Choose another, or merge the two.');
  if (key === undefined && ledger.types.size >= MOST_TYPES)
    throw new AcclimateError(
      'LIMIT_EXCEEDED',
      `A lesson may have ${MOST_TYPES} types. Merge or remove some.`,
    );
  return own;
}

const splitsPair = (text: string, at: number) => (text.codePointAt(at - 1) ?? 0) > 0xffff;

function checkRange(text: string, { start, end }: Range): void {
  if (
    end <= text.length &&
    /\S/.test(text.slice(start, end)) &&
    !splitsPair(text, start) &&
    !splitsPair(text, end)
  )
    return;
  throw invalid(
    `The span from ${start} to ${end} holds no whole characters of its text, which has ${text.length}. Give string indices.`,
  );
}

export const overlaps = (one: Range, other: Range) => one.start < other.end && other.start < one.end;

/** In order. */
export function checkedSpans({ text }: Text, spans: LabelledSpan[]): LabelledSpan[] {
  const sorted = spans.toSorted((a, b) => a.start - b.start);
  for (const [index, span] of sorted.entries()) {
    for (const part of [span, ...(span.fragments ?? [])]) checkRange(text, part);
    if (index > 0 && overlaps(sorted[index - 1], span))
      throw invalid(
        `Two spans overlap at ${span.start}, and a tagger gives each word one type. Keep one of them.`,
      );
  }
  return sorted;
}

export function checkedMarks(ledger: Ledger, task: Task, text: Text, given: Marks): Marks {
  const own = task.exclusive ? { label: given.label } : given;
  const said = task.labelsOf(own);
  if (!said) throw invalid(`An answer for a ${task.words.model} needs ${task.words.gold}.`);
  const { spans, label, labels } = renamedIn(said, (each) => keyFor(ledger, each));
  return { spans: spans && checkedSpans(text, spans), label, labels };
}
