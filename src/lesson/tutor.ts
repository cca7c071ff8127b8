// What goes on behind the questions: relearning, keeping candidates ready, and asking the teacher about them.
import { messageOf, type Warn } from '../errors.js';
import type { Document, Prediction, Suggestion } from '../text/document.js';
import { answersIn, keptIn, type Labels, OUTSIDE, renamedIn } from '../text/labels.js';
import { inTurns } from '../turns.js';
import type { Advice } from './advice.js';
import type { Learner } from './learner.js';
import type { Ledger, Row, Text } from './ledger.js';
import type { Passages } from './passages.js';
import { Picker, type Weighed } from './picker.js';
import type { Question } from './types.js';

const CHECK_EVERY = 5;
/** A round starts after so many answers, or after each of the first few. */
const ANSWERS_IN_A_ROUND = 4;
const FIRST_ANSWERS = 8;
/** A resumed lesson learns so many answers again before its first question. */
const BEFORE_RESUMING = 50;
/** After each round. */
const NEW_CANDIDATES = 10;
/** The teacher is asked about so many of the best candidates, and so many at a time. */
const ADVISED = { candidates: 16, atATime: 4 };

export interface Tutoring {
  ledger: Ledger;
  passages: Passages;
  learner: Learner;
  advice: Advice | undefined;
  seed: number;
  signal: AbortSignal;
  warn: Warn;
}

export type Guess = Pick<Question, 'suggested' | 'suggestedBy'>;

/** Runs `step` until that gives false, whenever it is woken. */
function background(step: () => Promise<boolean>): () => Promise<void> {
  const inTurn = inTurns();
  let waiting: Promise<void> | undefined;
  return () =>
    (waiting ??= inTurn(async () => {
      waiting = undefined;
      while (await step());
    }));
}

export class Tutor {
  /** In this sitting: whether each was drawn as a check. */
  readonly asked = new Map<string, boolean>();
  /** Those whose answers were taken back. The text of an earlier sitting may have been another. */
  readonly remembered = new Map<string, Text>();
  readonly #picker: Picker;
  readonly #picking = inTurns();
  readonly #documents = new WeakMap<Row, Document>();
  #turn: number;
  /** How many callers wait for every answer to be learned. */
  #waiting = 0;
  #weighedFor = '';
  #paused = 0;

  constructor(private readonly tutoring: Tutoring) {
    const { ledger, passages, learner, advice, seed } = tutoring;
    const given = [...ledger.rows.values()].filter(({ id }) => !passages.byId.has(id));
    const covered = new Set(given.flatMap((row) => passages.idsIn(row)));
    const isAnswered = ({ id }: Text) => (ledger.rows.get(id)?.by ?? 'marks') !== 'marks' || covered.has(id);
    this.#picker = new Picker({
      ...{ passages, learner, seed },
      isInformed: () => learner.answers >= FIRST_ANSWERS || [...ledger.types.keys()].every(learner.knows),
      isDone: (text) => this.asked.has(text.id) || ledger.skipped.has(text.id) || isAnswered(text),
      preferred: ({ id }) => advice?.adviser.only?.has(id) === true,
      postponed: ({ id }) => ledger.rows.has(id),
    });
    const rows = [...ledger.rows.values()].filter(({ by }) => by !== 'marks');
    for (const row of rows) this.#picker.notice(row);
    this.#turn = rows.filter(({ by }) => by !== 'given').length + ledger.skipped.size;
  }

  /** Up to the first question. */
  async begin(): Promise<void> {
    const { ledger, learner, advice } = this.tutoring;
    const first = this.gold(false).slice(0, BEFORE_RESUMING);
    while (learner.owed(first) > 0) await learner.learn(first);
    await this.#refresh(this.#picker.lacking ?? 0);
    this.#weighedFor = JSON.stringify([[...ledger.types.keys()], learner.rounds]);
    // Enough for the first question to be one that is disputed.
    await advice?.fetch(this.#picker.ready(false).slice(0, ADVISED.atATime));
    this.wake();
  }

  /** The checks, or else what is trained on. */
  gold(checks: boolean): Document[] {
    const rows = [...this.tutoring.ledger.rows.values()].filter(({ by }) => (by === 'check') === checks);
    return rows.map((row) => {
      const { spans, label, labels, covers } = row;
      const known = covers.length > 0 ? { covers } : { complete: false };
      const document = this.#documents.get(row) ?? {
        ...this.tutoring.passages.documentOf(row),
        spans,
        label,
        labels,
        ...known,
      };
      this.#documents.set(row, document);
      return document;
    });
  }

  get learning(): boolean {
    return this.tutoring.learner.owed(this.gold(false)) > 0;
  }

  /** After any change. */
  wake(): void {
    const { signal, warn } = this.tutoring;
    this.#work().catch(
      (error: unknown) => signal.aborted || warn(`The guesses are not up to date. ${messageOf(error)}`),
    );
    void this.#advise();
  }

  async settled(): Promise<void> {
    this.#waiting++;
    await this.#work().finally(() => this.#waiting--);
    await this.#advise();
  }

  /** Once the signal has fired. */
  async stopped(): Promise<void> {
    await Promise.allSettled([this.#work(), this.#advise(), this.#picking(() => undefined)]);
  }

  /** Lends `work` the processor. */
  async paused<T>(work: () => Promise<T>): Promise<T> {
    this.#paused++;
    try {
      return await work();
    } finally {
      this.#paused--;
      this.wake();
    }
  }

  async next(): Promise<(Text & Guess) | undefined> {
    const isDue = ++this.#turn % CHECK_EVERY === 0;
    for (const check of [isDue, !isDue]) {
      // Candidates may be on their way already.
      if (this.#picker.ready(check).length === 0) await this.#picking(() => this.#fill(check));
      const ready = this.#picker.ready(check);
      const chosen = (check ? undefined : ready.find(this.#isDisputed)) ?? ready.at(0);
      if (!chosen) continue;
      this.asked.set(chosen.id, check);
      this.#picker.notice(chosen);
      this.wake();
      return { ...chosen, ...(await this.#guess(chosen)) };
    }
    return undefined;
  }

  async guessFor(text: Text): Promise<Guess> {
    const { learner, passages } = this.tutoring;
    const [{ prediction }] = await learner.predict([passages.documentOf(text)]);
    return this.#guess({ ...text, prediction });
  }

  /** Under the present types' keys, and without those for which the model has only a random head. */
  readonly meant = (said: Labels, knows = this.tutoring.learner.knows): Labels => {
    const { ledger } = this.tutoring;
    const kept = keptIn(said, (key) => knows(key) && ledger.heirOf(key) !== undefined);
    return renamedIn(kept, (key) => ledger.heirOf(key) ?? key);
  };

  /** The model's, as the API gives it. */
  suggestionOf(
    { text, prediction }: Pick<Weighed, 'text' | 'prediction'>,
    said = this.meant(prediction),
  ): Suggestion['suggested'] {
    const { spans = [], label = '', labels = [] } = renamedIn(said, this.tutoring.ledger.nameOf);
    if ('labels' in prediction) return { labels };
    if ('label' in prediction) return { label, score: label ? prediction.score : 0 };
    const marked = spans.filter((span) => span.label !== OUTSIDE);
    return {
      spans: marked.map(({ start, end, label: name, ...rest }) => ({
        start,
        end,
        label: name,
        text: text.slice(start, end),
        score: 'score' in rest ? Number(rest.score) : 1,
      })),
    };
  }

  #adviceOn(text: Text): Labels | undefined {
    const said = this.tutoring.advice?.of(text);
    return said && this.meant(said, () => true);
  }

  async #guess(weighed: Weighed): Promise<Guess> {
    const { advice } = this.tutoring;
    if (advice?.lacks(weighed)) await advice.fetch([weighed]);
    const said = this.#adviceOn(weighed);
    const prediction: Prediction =
      said && 'score' in weighed.prediction ? { ...weighed.prediction, score: 1 } : weighed.prediction;
    return {
      suggested: this.suggestionOf({ ...weighed, prediction }, said),
      suggestedBy: said ? 'teacher' : 'model',
    };
  }

  readonly #isDisputed = (weighed: Weighed): boolean => {
    const said = this.#adviceOn(weighed);
    const claims = (labels: Labels) =>
      answersIn(labels)
        .map(({ place, label }) => `${place} ${label}`)
        .sort()
        .join();
    return said !== undefined && claims(said) !== claims(this.meant(weighed.prediction));
  };

  async #fill(check: boolean): Promise<void> {
    const picker = this.#picker;
    while (picker.ready(check).length === 0 && picker.hasMore(check))
      await picker.refresh(picker.lacking ?? 0);
  }

  async #refresh(count: number): Promise<void> {
    await this.#picking(() => this.#picker.refresh(count));
    void this.#advise();
  }

  readonly #work = background(async () => {
    const { ledger, learner, signal } = this.tutoring;
    if (signal.aborted || (this.#paused > 0 && this.#waiting === 0)) return false;
    const [keys, { lacking }] = [[...ledger.types.keys()], this.#picker];
    // The ledger may change during any wait, so this is the gold that fits these keys.
    const gold = this.gold(false);
    await learner.retype(keys);
    const owed = learner.owed(gold);
    const isDue = owed >= (this.#waiting > 0 || gold.length <= FIRST_ANSWERS ? 1 : ANSWERS_IN_A_ROUND);
    if (lacking !== undefined) await this.#refresh(lacking);
    else if (isDue) await learner.learn(gold);
    const model = JSON.stringify([keys, learner.rounds]);
    const isStale =
      model !== this.#weighedFor && (learner.owed(gold) === 0 || learner.rounds % 4 === 0 || !isDue);
    if (isStale) {
      await this.#refresh(NEW_CANDIDATES);
      this.#weighedFor = model;
    }
    return lacking !== undefined || isDue || isStale;
  });

  readonly #advise = background(async () => {
    const { advice, signal } = this.tutoring;
    if (!advice || signal.aborted || this.#paused > 0) return false;
    const coming = [
      ...this.#picker.ready(false).slice(0, ADVISED.candidates),
      ...this.#picker.ready(true).slice(0, 1),
    ];
    const wanted = coming.filter(advice.lacks).slice(0, ADVISED.atATime);
    await advice.fetch(wanted);
    return wanted.length > 0;
  });
}
