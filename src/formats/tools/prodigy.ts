import { invalid, placeOf } from '../faults.js';
import { type Entry, type Fields, isFields, isList } from '../gold/entry.js';
import { fromLabel, type Gold, type RowContext, type Tool } from '../gold/fields.js';
import type { Reading } from '../options.js';

/** Prodigy keeps the model's guess in rows that were rejected, skipped or never shown. */
function goldOf(fields: Fields, context: RowContext): Gold {
  const { accept, spans, label, _view_id: view, _is_binary: binary } = fields;
  const answer = fields.answer ?? (context.predicted ? 'accept' : undefined);
  const isClass = view === 'classification' || (spans == null && label != null);
  if (answer === 'reject') return { rejected: isClass && typeof label === 'string' ? label : true };
  if (answer !== 'accept') return {};
  if (isList(accept)) return accept.length > 0 ? fromLabel(accept) : { blank: true };
  if (isClass) return { label };
  const isAccepted = (span: unknown) => !isFields(span) || (span.answer ?? 'accept') === 'accept';
  const kept = isList(spans) ? spans.filter(isAccepted) : spans;
  // A yes to one highlighted span says nothing of the others.
  return { spans: kept ?? [], complete: view === 'ner' || binary === true ? false : undefined };
}

export const prodigy: Tool = {
  wrote: (row) => '_input_hash' in row || ['accept', 'reject', 'ignore'].includes(row.answer as string),
  // Prodigy knows an input by its text alone.
  annotations: (fields, context) => [{ ...goldOf(fields, context), task: 'prodigy' }],
};

/** Where every question was about one class, the rejected answers are the whole of the other class. */
export function checkRejected(entries: Entry[], { warn }: Reading): void {
  const rejected = entries.filter((entry) => entry.rejected);
  if (rejected.length === 0) return;
  const cause = `${rejected.length} rejected answer(s) say only that a guess was wrong, and not what is right`;
  const classes = new Set(entries.flatMap((entry) => entry.label ?? entry.labels ?? entry.rejected ?? []));
  const message = `${cause}, and the gold has no other class. Give these rows a "label" of their own, with the "answer" accept.`;
  if (classes.size === 1 && !classes.has(true)) throw invalid(message, rejected[0].origin);
  warn(`${placeOf(rejected[0].origin)}${cause}, so they are no gold.`);
}
