// Hints: a word list in the rules' format, which corrects the labels that a model is trained on.
import type { TaskName } from '../pretrained/index.js';
import { AcclimateError } from '../errors.js';
import type { ListedPhrase } from '../formats/index.js';
import type { Range } from '../text/document.js';
import { Phrases } from '../text/phrases.js';
import { type Cuts, splitSentences } from '../text/sentences.js';
import type { OpenSpan } from './tagging/constraints.js';
import { OUTSIDE, speller } from './tagging/rules.js';
import type { Segment } from '../pipeline/sequences.js';

export interface Hint {
  /** What the phrase may be. `O` is no entity or, for a classifier, no cue. */
  labels: string[];
}

/** A cue is near its target if at most so many words lie between them. */
export const NEAR_WORDS = 6;

export class Hints {
  readonly all = new Set<Hint>();
  readonly #phrases: Phrases<Hint>;

  /** `names` are the model's entity types or classes. Rows with one phrase add up their labels. */
  constructor(
    readonly list: ListedPhrase[],
    names: readonly string[],
    private readonly cuts: Cuts = 2,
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

  /** Those that act on a tagger's sentence, or on a classifier's input. */
  actingOn(segment: Segment, task: TaskName): Hint[] {
    if (task === 'tagging') return Array.from(this.#phrases.find(segment.text), ({ value }) => value);
    const cue = this.cueFor(segment);
    return cue ? [cue] : [];
  }

  /** A match replaces the spans that it touches, unless one of a type that it allows holds it. `spans` are in order. */
  correct(text: string, spans: readonly OpenSpan[], onMatch: (hint: Hint) => void): OpenSpan[] {
    const result: OpenSpan[] = [];
    let next = 0;
    for (const { start, end, value: hint } of this.#phrases.find(text)) {
      onMatch(hint);
      while (next < spans.length && spans[next].end <= start) result.push(spans[next++]);
      const first = spans.at(next);
      const holds = first !== undefined && first.start <= start && first.end >= end;
      const longer = holds && first.end - first.start > end - start;
      // "Never an entity" is said of the phrase, and not of a longer name that has it inside.
      if (holds && (hint.labels.includes(first.label) || (longer && hint.labels.includes(OUTSIDE)))) continue;
      while (next < spans.length && spans[next].start < end) next++;
      result.push({ start, end, label: hint.labels[0], alternatives: hint.labels });
    }
    return result.concat(spans.slice(next));
  }

  /** The cue that is nearest to the target, in its sentence. With no target, one that no other cue contradicts. */
  cueFor({ text, focus }: Segment): Hint | undefined {
    const cues = [...this.#phrases.find(text)].filter(({ value }) =>
      value.labels.some((label) => label !== OUTSIDE),
    );
    if (!focus)
      return new Set(cues.map(({ value }) => value.labels.join())).size === 1 ? cues[0].value : undefined;
    const wordsTo = ({ start, end }: Range) => {
      const between = end <= focus.start ? text.slice(end, focus.start) : text.slice(focus.end, start);
      const apart = [...splitSentences(`x${between}x`, 1)].length > 1;
      return apart ? Infinity : (between.match(/[\p{L}\p{N}]+/gu)?.length ?? 0);
    };
    // Only the last before the target and the first after it can be nearest. Under `cuts` 1 an earlier one won a tie.
    const most = this.cuts === 1 ? cues.length : 1;
    const before = cues.filter(({ end }) => end <= focus.start).slice(-most);
    const after = cues.filter(({ start }) => start >= focus.end).slice(0, most);
    const near = [...before, ...after]
      .map((cue) => ({ hint: cue.value, words: wordsTo(cue) }))
      .filter(({ words }) => words <= NEAR_WORDS);
    return near.sort((a, b) => a.words - b.words).at(0)?.hint;
  }
}
