// Hints: a word list in the rules' format, which corrects the labels that a model is trained on.
import { AcclimateError } from '../errors.js';
import type { ListedPhrase } from '../formats/index.js';
import { OUTSIDE } from '../text/labels.js';
import { Phrases } from '../text/phrases.js';
import type { Cuts } from '../text/sentences.js';
import { speller } from './word-list.js';

export interface Hint {
  /** What the phrase may be. `O` is no entity or, for a classifier, no cue. */
  labels: string[];
}

export class Hints {
  readonly all = new Set<Hint>();
  readonly #phrases: Phrases<Hint>;

  /** `names` are the model's entity types or classes. Rows with one phrase add up their labels. */
  constructor(
    readonly list: ListedPhrase[],
    names: readonly string[],
    readonly cuts: Cuts = 2,
  ) {
    if (list.length === 0)
      throw new AcclimateError('INPUT_INVALID', 'The list of hints is empty. Leave it out.');
    const known = new Set([...names, OUTSIDE]);
    const spelled = speller([...known]);
    this.#phrases = new Phrases(cuts);
    for (const row of list) {
      const typed = known.has(row.label) ? [row.label] : row.label.split(/\s*[|/]\s*|\s+or\s+/);
      const hint = this.#phrases.add(row.phrase, { labels: [] });
      hint.labels = [...new Set([...hint.labels, ...typed.map((label) => spelled({ ...row, label }))])];
      this.all.add(hint);
    }
  }

  find(text: string) {
    return [...this.#phrases.find(text)];
  }
}
