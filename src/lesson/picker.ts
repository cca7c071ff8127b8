// Which question comes next. The model weighs a few dozen candidates, which their words alone picked from the text.
import { selectDiverse } from '../methods/selection.js';
import { Random } from '../random.js';
import { type Candidate, noveltyOf } from '../tasks/index.js';
import type { Prediction } from '../text/document.js';
import type { Learner } from './learner.js';
import type { Text } from './ledger.js';
import { isReserved, type Passages } from './passages.js';
import { WordDoubts } from './word-doubts.js';

/** How many candidates there are, and under how many more are fetched without waiting for a round. */
const WINDOW = { most: 60, fewest: 20 };
const CHECKS_AHEAD = 4;
/** Of so many passages, one becomes a candidate. */
const LOOKED_AT = 12;
/** What is left of a word's novelty each time that it has been asked about. */
const LEFT_AFTER_ASKING = 0.4;

export interface Weighed extends Text {
  prediction: Prediction;
}

interface Picking {
  passages: Passages;
  learner: Learner;
  seed: number;
  /** Whether the model's doubts mean anything yet. */
  isInformed: () => boolean;
  /** Whether it has been asked, answered or skipped. */
  isDone: (text: Text) => boolean;
  /** These are looked at first. */
  preferred: (text: Text) => boolean;
  /** These are asked last. */
  postponed: (text: Text) => boolean;
}

/** Its asynchronous calls must not overlap. */
export class Picker {
  /** The most useful first. */
  #window: Weighed[] = [];
  #checks: Weighed[] = [];
  /** In a random order, and taken from their ends. */
  #unseen: Text[] = [];
  readonly #reserve: Text[] = [];
  /** Those that were looked at and passed over. They come again when nothing else is left. */
  #passed: Text[] = [];
  readonly #asked = new Map<string, number>();
  readonly #doubts = new WordDoubts();

  constructor(private readonly picking: Picking) {
    const all = [...picking.passages.byId.values()];
    const first: Text[] = [];
    for (const index of new Random(picking.seed).shuffled([...all.keys()])) {
      const text = all[index];
      (isReserved(text) ? this.#reserve : picking.preferred(text) ? first : this.#unseen).push(text);
    }
    // The rest wait until the preferred ones have been passed over once.
    if (first.length > 0) [this.#unseen, this.#passed] = [first, this.#unseen];
  }

  /** What could be asked at once. */
  ready(check: boolean): Weighed[] {
    return (check ? this.#checks : this.#window).filter((own) => !this.picking.isDone(own));
  }

  /** Whether `refresh` could add to that. */
  hasMore(check: boolean): boolean {
    return (check ? this.#reserve.length : this.#unseen.length + this.#passed.length) > 0;
  }

  /** How many candidates it should be given now. */
  get lacking(): number | undefined {
    const count = this.ready(false).length;
    if (count < WINDOW.fewest && this.hasMore(false)) return WINDOW.most - WINDOW.fewest / 2 - count;
    return this.ready(true).length < CHECKS_AHEAD / 2 && this.hasMore(true) ? 0 : undefined;
  }

  /** For a passage that has been asked about. */
  notice({ text }: Text): void {
    for (const word of noveltyOf(text).doubts.keys()) this.#asked.set(word, (this.#asked.get(word) ?? 0) + 1);
  }

  /** Brings in so many candidates, and has the present model weigh all of them. */
  async refresh(count: number): Promise<void> {
    const { learner, passages, isInformed, postponed } = this.picking;
    const checks: Text[] = this.ready(true);
    checks.push(...this.#draw(this.#reserve, CHECKS_AHEAD - checks.length));
    const texts = [...this.ready(false), ...(await this.#fresh(count))];
    const all = [...new Map([...texts, ...checks].map((text) => [text.id, text])).values()];
    const rows = await learner.weigh(all.map((text) => passages.documentOf(text)));
    const weighed = rows.map(({ prediction, candidate }, index) => ({
      ...{ ...all[index], prediction },
      candidate: (isInformed() && candidate) || this.#expected(all[index]),
    }));
    const window = weighed.filter((own) => !isReserved(own));
    if (isInformed()) for (const { text, candidate } of window) this.#doubts.note(text, candidate);
    const order = await selectDiverse(
      window.map(({ candidate }) => candidate),
      window.length,
      undefined,
    );
    const ranked = order
      .map((index) => window[index])
      .sort((a, b) => Number(postponed(a)) - Number(postponed(b)));
    this.#passed.push(...ranked.splice(WINDOW.most));
    [this.#window, this.#checks] = [ranked, weighed.filter(isReserved)];
  }

  #draw(from: Text[], count: number): Text[] {
    const drawn: Text[] = [];
    for (let text; drawn.length < count && (text = from.pop());)
      if (!this.picking.isDone(text)) drawn.push(text);
    return drawn;
  }

  #expected({ text }: Text): Candidate {
    const candidate = this.#doubts.guess(text);
    for (const [word, doubt] of candidate.doubts)
      candidate.doubts.set(word, doubt * LEFT_AFTER_ASKING ** (this.#asked.get(word) ?? 0));
    return candidate;
  }

  /** A sentence is picked by its words. An input has one answer however long it is, so any will do. */
  async #fresh(count: number): Promise<Text[]> {
    const { preferred, learner } = this.picking;
    if (this.#unseen.length === 0) {
      const order = this.#passed.toReversed().sort((a, b) => Number(preferred(a)) - Number(preferred(b)));
      [this.#unseen, this.#passed] = [order, []];
    }
    const looked = this.#draw(this.#unseen, learner.readsUnits ? count * LOOKED_AT : count);
    const picks = new Set(
      await selectDiverse(
        looked.map((text) => this.#expected(text)),
        count,
        undefined,
      ),
    );
    this.#passed.push(...looked.filter((_, index) => !picks.has(index)));
    return looked.filter((_, index) => picks.has(index));
  }
}
