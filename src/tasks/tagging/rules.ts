// Manual rules (BLCUFIGHT, section 2.2.4): a word list that is applied after the model.
import { AcclimateError } from '../../errors.js';
import type { ListedPhrase } from '../../formats/index.js';
import type { Span } from '../../text/document.js';
import { OUTSIDE } from '../../text/labels.js';
import { Phrases } from '../../text/phrases.js';
import type { Cuts } from '../../text/sentences.js';
import { speller } from '../word-list.js';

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
