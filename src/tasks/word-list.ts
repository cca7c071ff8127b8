// The labels of rules and hints, as users type them.
import { AcclimateError } from '../errors.js';
import type { ListedPhrase } from '../formats/index.js';

function spelledLabel({ label, origin }: ListedPhrase, known: readonly string[]): string {
  const alike = known.filter((name) => name.toLowerCase() === label.toLowerCase());
  if (alike.includes(label)) return label;
  if (alike.length === 1) return alike[0];
  // A long one may be the user's text, in the wrong column.
  const shown = /^[\w.-]{1,32}$/.test(label) ? ` "${label}"` : '';
  throw new AcclimateError(
    'INPUT_INVALID',
    `The model has no label${shown}. Use one of: ${known.join(', ')}.`,
    origin,
  );
}

/** Gives the model's own spelling of a label that a user typed, which is looked up once. */
export function speller(known: readonly string[]): (row: ListedPhrase) => string {
  const spellings = new Map<string, string>();
  return (row) => {
    const spelling = spellings.get(row.label) ?? spelledLabel(row, known);
    spellings.set(row.label, spelling);
    return spelling;
  };
}
