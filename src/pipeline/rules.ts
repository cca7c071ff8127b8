// Manual rules (BLCUFIGHT, section 2.2.4): a word list that is applied after the model.
import { AcclimateError } from '../errors.js';
import type { ListedPhrase } from '../formats/index.js';
import type { Span } from '../text/document.js';
import { Phrases } from '../text/phrases.js';

/** The label of a phrase that is never an entity. */
export const OUTSIDE = 'O';

/** The model's own spelling of a label that a user typed. */
export function spelledLabel({ label, origin }: ListedPhrase, known: readonly string[]): string {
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

export class Rules {
  readonly list: ListedPhrase[];
  readonly #phrases = new Phrases<ListedPhrase>();

  constructor(given: ListedPhrase[], types: readonly string[]) {
    this.list = given.map((rule) => ({ ...rule, label: spelledLabel(rule, [...types, OUTSIDE]) }));
    for (const rule of this.list) {
      const earlier = this.#phrases.add(rule.phrase, rule);
      if (earlier.label === rule.label) continue;
      const where =
        earlier.origin.line === undefined ? 'earlier in the list' : `on line ${earlier.origin.line}`;
      throw new AcclimateError(
        'INPUT_INVALID',
        `A phrase has another label ${where}. Keep one of the two.`,
        rule.origin,
      );
    }
  }

  /** A match replaces the spans that it touches, unless one of them holds it and more. `spans` are in order. */
  apply(text: string, spans: Span[]): Span[] {
    const result: Span[] = [];
    let next = 0;
    for (const { start, end, value } of this.#phrases.find(text)) {
      while (next < spans.length && spans[next].end <= start) result.push(spans[next++]);
      const first = spans.at(next);
      if (first && first.start <= start && first.end >= end && first.end - first.start > end - start)
        continue;
      while (next < spans.length && spans[next].start < end) next++;
      if (value.label !== OUTSIDE)
        result.push({ start, end, label: value.label, text: text.slice(start, end), score: 1 });
    }
    return result.concat(spans.slice(next));
  }
}
