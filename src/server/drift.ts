// How a model's recent predictions differ from those on the text that it was made for. It keeps counts, and no text.
import { sum } from '../numbers.js';
import type { Manifest } from '../pretrained/index.js';
import type { Answered } from '../text/document.js';

type Prediction = Answered['prediction'];

/** Where a model has no profile, so many of its first inputs stand in. */
const FIRST_INPUTS = 200;
/** An input's weight falls by a factor of e over so many later ones. */
const RECENT_INPUTS = 1000;
/** A tagger's rates are for so many characters. */
const CHARACTERS = 1000;

function findingsIn(prediction: Prediction): { label: string | null; score: number }[] {
  if ('spans' in prediction) return prediction.spans;
  return 'labels' in prediction
    ? prediction.labels.map((label) => ({ label, score: prediction.scores[label] }))
    : [prediction];
}

class Tally {
  #amount = 0;
  #score = 0;
  readonly #counts: Map<string, number>;

  constructor(names: readonly string[], profile?: Manifest['profile']) {
    const counts = new Map(Object.entries(profile?.counts ?? {}));
    this.#counts = new Map(names.map((name) => [name, counts.get(name) ?? 0]));
    if (profile)
      [this.#amount, this.#score] = [profile.amount, profile.meanScore * sum(this.#counts.values())];
  }

  add(amount: number, prediction: Prediction): void {
    this.#amount += amount;
    for (const { label, score } of findingsIn(prediction)) {
      if (label === null) continue;
      this.#counts.set(label, (this.#counts.get(label) ?? 0) + 1);
      this.#score += score;
    }
  }

  fade(factor: number): void {
    this.#amount *= factor;
    this.#score *= factor;
    for (const [name, count] of this.#counts) this.#counts.set(name, count * factor);
  }

  /** Undefined while it has seen nothing. */
  summary(per: number) {
    if (this.#amount === 0) return undefined;
    const found = sum(this.#counts.values());
    const rates = new Map([...this.#counts].map(([name, count]) => [name, (per * count) / this.#amount]));
    return { rates, confidence: found > 0 ? this.#score / found : undefined };
  }
}

export class Drift {
  readonly #baseline: Tally;
  readonly #recent: Tally;
  #lacking: number;

  constructor(
    names: readonly string[],
    private readonly countsCharacters: boolean,
    profile: Manifest['profile'],
  ) {
    [this.#baseline, this.#recent] = [new Tally(names, profile), new Tally(names)];
    this.#lacking = profile ? 0 : FIRST_INPUTS;
  }

  add(lengths: number[], predictions: Prediction[]): void {
    this.#recent.fade(Math.exp(-predictions.length / RECENT_INPUTS));
    for (const [index, prediction] of predictions.entries()) {
      const tally = this.#lacking > 0 ? this.#baseline : this.#recent;
      this.#lacking = Math.max(0, this.#lacking - 1);
      tally.add(this.countsCharacters ? lengths[index] : 1, prediction);
    }
  }

  /** `labels` is Σ |recent − baseline| / Σ (recent + baseline), over the labels' rates: from 0 to 1. */
  measure() {
    const [baseline, recent] = [this.#baseline, this.#recent].map((tally) =>
      tally.summary(this.countsCharacters ? CHARACTERS : 1),
    );
    const pairs = [...(baseline && recent ? baseline.rates : [])].map(([name, rate]) => [
      rate,
      recent?.rates.get(name) ?? 0,
    ]);
    const [before, now] = [baseline?.confidence, recent?.confidence];
    return {
      windows: { baseline, recent },
      labels: sum(pairs.map(([a, b]) => Math.abs(a - b))) / (sum(pairs.flat()) || 1),
      confidence: before === undefined || now === undefined ? 0 : now - before,
    };
  }
}
