// The phrases on which one hint would settle the most doubt.
import { sum } from '../numbers.js';
import { pacer } from '../pace.js';
import { NEAR_WORDS } from '../tasks/index.js';
import type { Range, Span } from '../text/document.js';
import { namesIn } from '../text/labels.js';
import { Phrases } from '../text/phrases.js';
import { type Classified, overlap, sameRange, type Tagged } from './quotes.js';

export interface HintWord {
  phrase: string;
  /** What the new model answers where the phrase occurs, the commonest first. Undefined is no entity. */
  answers: [label: string | undefined, count: number][];
  /** Its most doubtful place. */
  example: Range & { text: string };
}

const MOST_WORDS = 20;
const LONGEST_PHRASE = 60;
/** In expected mistakes, for a tagger's phrase. */
const LEAST_DOUBT = 0.3;
/** A cue in fewer inputs than this may be near the doubtful ones by chance. */
const FEWEST_INPUTS = 3;
/** For a classifier's word: as if four inputs were each five points less sure than the mean. */
const LEAST_EXCESS = 0.1;
/** How sure a tagger is taken to be of a phrase that its span only overlaps. */
const STRADDLED = 0.5;

class Tally {
  occurrences = 0;
  readonly #answers = new Map<string | undefined, { count: number; sureness: number }>();
  #example = { text: '', start: 0, end: 0, sureness: Infinity };

  constructor(readonly phrase: string) {}

  add(label: string | undefined, sureness: number, place: HintWord['example']): void {
    const earlier = this.#answers.get(label) ?? { count: 0, sureness: 0 };
    this.#answers.set(label, { count: earlier.count + 1, sureness: earlier.sureness + sureness });
    this.occurrences++;
    if (sureness < this.#example.sureness) this.#example = { ...place, sureness };
  }

  /** For each answer, the sum of the model's probabilities where it gives it. */
  get surenesses(): number[] {
    return Array.from(this.#answers.values(), ({ sureness }) => sureness);
  }

  toWord(): HintWord {
    const answers: HintWord['answers'] = Array.from(this.#answers, ([label, { count }]) => [label, count]);
    return { phrase: this.phrase, answers: answers.sort((a, b) => b[1] - a[1]), example: this.#example };
  }
}

/** One tally for each phrase that has no hint yet, in whatever letter case it is met. */
class Tallies {
  readonly phrases = new Phrases<Tally>();
  readonly #open = new Set<Tally>();

  constructor(hinted: readonly string[]) {
    for (const phrase of hinted) this.phrases.add(phrase, new Tally(phrase));
  }

  of(phrase: string): Tally {
    const fresh = new Tally(phrase.replace(/\s+/g, ' '));
    const tally = this.phrases.add(phrase, fresh);
    if (tally === fresh) this.#open.add(tally);
    return tally;
  }

  best(meritOf: (tally: Tally) => number, least: number): HintWord[] {
    return Array.from(this.#open, (tally) => ({ tally, merit: tally.occurrences > 0 ? meritOf(tally) : 0 }))
      .filter(({ merit }) => merit > least)
      .sort((a, b) => b.merit - a.merit)
      .slice(0, MOST_WORDS)
      .map(({ tally }) => tally.toWord());
  }
}

/** Training makes a model sure of whatever it is taught, so the source's doubt counts too. */
function surenessAt(place: Range, span: Span | undefined, before: Span[]): number {
  const earlier = before.find((own) => overlap(own, place));
  // No entity has no score: this is the mean of a sure new model's probability and the source's.
  if (!span) return 1 - (earlier?.score ?? 0) / 2;
  if (!sameRange(span, place)) return STRADDLED;
  return earlier?.label === span.label ? Math.min(span.score, earlier.score) : span.score;
}

/** Among what either model marks: by the mistakes to expect, if the phrase's likeliest label is always right. */
export async function taggerHintWords(
  sentences: () => Iterable<Tagged>,
  hinted: readonly string[],
): Promise<HintWord[]> {
  const pace = pacer();
  const tallies = new Tallies(hinted);
  for (const { before, after } of sentences()) {
    for (const { text } of [...after, ...before])
      if (text.length <= LONGEST_PHRASE && /\p{L}/u.test(text)) tallies.of(text);
    await pace();
  }
  for (const { text, before, after } of sentences()) {
    for (const { value: tally, ...place } of tallies.phrases.find(text)) {
      const span = after.find((own) => overlap(own, place));
      // A hint leaves a longer name alone.
      if (span && !sameRange(span, place) && span.start <= place.start && span.end >= place.end) continue;
      tally.add(span?.label, surenessAt(place, span, before), { text, ...place });
    }
    await pace();
  }
  return tallies.best(({ occurrences, surenesses }) => occurrences - Math.max(...surenesses), LEAST_DOUBT);
}

/** Where a hint could be a cue: near the target or, with none, anywhere. */
function cuesIn({ text, focus }: Classified): Range[] {
  const words = Array.from(text.matchAll(/\p{L}[\p{L}\p{M}\p{N}'’]*/gu), ({ 0: word, index }) => ({
    start: index,
    end: index + word.length,
  })).filter(({ start, end }) => end - start <= LONGEST_PHRASE);
  if (!focus) return words;
  return [
    ...words.filter(({ end }) => end <= focus.start).slice(-NEAR_WORDS - 1),
    ...words.filter(({ start }) => start >= focus.end).slice(0, NEAR_WORDS + 1),
  ];
}

/** By the doubt of a word's n inputs beyond that of as many average ones, over √n, so that "the" does not win. */
export async function classifierHintWords(
  inputs: Iterable<Classified>,
  hinted: readonly string[],
): Promise<HintWord[]> {
  const pace = pacer();
  const tallies = new Tallies(hinted);
  const all = { inputs: 0, sureness: 0 };
  for (const input of inputs) {
    const { text, before, after } = input;
    // The least sure of its labels or, with none, how sure it is of that.
    const label = namesIn(after).at(-1);
    const [now, was] = [after, before].map(({ scores }) =>
      label === undefined ? 1 - Math.max(...Object.values(scores)) : scores[label],
    );
    const sureness = (now + was) / 2;
    const places = new Map(cuesIn(input).map((cue) => [tallies.of(text.slice(cue.start, cue.end)), cue]));
    for (const [tally, cue] of places) tally.add(label, sureness, { text, ...cue });
    all.inputs++;
    all.sureness += sureness;
    await pace();
  }
  const mean = all.sureness / all.inputs;
  const excess = ({ occurrences, surenesses }: Tally) =>
    occurrences < FEWEST_INPUTS ? 0 : (occurrences * mean - sum(surenesses)) / Math.sqrt(occurrences);
  return tallies.best(excess, LEAST_EXCESS);
}
