// Manual rules (BLCUFIGHT, section 2.2.4): a word list that is applied after the model.
import { AcclimateError } from '../../errors.js';
import type { ListedPhrase } from '../../formats/index.js';
import type { Span } from '../../text/document.js';
import { Phrases } from '../../text/phrases.js';
import type { Cuts } from '../../text/sentences.js';

/** The label of a phrase that is never an entity. */
export const OUTSIDE = 'O';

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

export class Rules {
  readonly list: ListedPhrase[];
  readonly #phrases: Phrases<ListedPhrase>;
  /** Phrases that match alike though they are spelled otherwise, as "Maße" and "Masse", each keep their own label. */
  readonly #bySpelling = new Phrases<ListedPhrase>(1);

  constructor(
    given: ListedPhrase[],
    types: readonly string[],
    readonly cuts: Cuts = 2,
  ) {
    const spelled = speller([...types, OUTSIDE]);
    this.list = given.map((rule) =>
      spelled(rule) === rule.label ? rule : { ...rule, label: spelled(rule) },
    );
    this.#phrases = new Phrases(cuts);
    for (const rule of this.list) {
      const alike = this.#phrases.add(rule.phrase, rule);
      if (alike === rule) continue;
      this.#bySpelling.add(alike.phrase, alike);
      const earlier = this.#bySpelling.add(rule.phrase, rule);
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
      const found = text.slice(start, end);
      const spelled = [...this.#bySpelling.find(found)].find((own) => own.end - own.start === found.length);
      const { label } = spelled?.value ?? value;
      if (label !== OUTSIDE) result.push({ start, end, label, text: found, score: 1 });
    }
    return result.concat(spans.slice(next));
  }
}
