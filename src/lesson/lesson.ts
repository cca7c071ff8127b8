// A lesson as its caller has it: each call is checked, written to the folder, and then told to the tutor.
import { AcclimateError } from '../errors.js';
import type { Model } from '../model/model.js';
import { parseOptions } from '../options.js';
import type { Control } from '../progress.js';
import type { ScoreOptions } from '../scoring/index.js';
import type { Task } from '../tasks/index.js';
import type { Range } from '../text/document.js';
import { renamedIn } from '../text/labels.js';
import type { Report } from '../training/report.js';
import { inTurns } from '../turns.js';
import type { LessonFolder } from './folder.js';
import { checkedMarks, checkedSpans, invalid, keyFor, newName, overlaps, SCHEMAS } from './given.js';
import type { Event } from './history.js';
import type { Learner } from './learner.js';
import type { Ledger, Row, Text } from './ledger.js';
import { isReserved, type Passages } from './passages.js';
import { doubted, measure } from './progress.js';
import type { Guess, Tutor } from './tutor.js';
import type {
  Answer,
  Counts,
  Lesson,
  LessonProgress,
  Listing,
  Occurrence,
  Paging,
  Passage,
  Question,
} from './types.js';

const MOST_OCCURRENCES = 1000;

export interface Sitting {
  task: Task;
  folder: LessonFolder;
  passages: Passages;
  learner: Learner;
  tutor: Tutor;
  scoring: ScoreOptions;
  warnings: ReadonlySet<string>;
  /** Fires when the lesson is disposed of. */
  signal: AbortSignal;
  finish: (control: Control) => Promise<{ model: Model; report: Report }>;
  dispose: () => Promise<void>;
}

const textOf = ({ id, text, target }: Text): Text => ({ id, text, ...(target && { target: { ...target } }) });

function pageOf<Each>(all: Each[], { offset, limit }: { offset: number; limit: number }): Listing<Each> {
  return { rows: all.slice(offset, offset + limit), total: all.length };
}

export class OpenLesson implements Lesson {
  readonly #sitting: Sitting;
  readonly #ledger: Ledger;
  readonly #writing = inTurns();
  readonly #finishing = inTurns();

  constructor(sitting: Sitting) {
    [this.#sitting, this.#ledger] = [sitting, sitting.folder.ledger];
  }

  get task() {
    return this.#sitting.task.name;
  }

  get output() {
    return this.#sitting.folder.path;
  }

  get types() {
    return [...this.#ledger.types.values()];
  }

  get guidelines() {
    return this.#sitting.folder.guidelines;
  }

  get counts(): Counts {
    const rows = [...this.#ledger.rows.values()];
    const count = (...kinds: Row['by'][]) => rows.filter(({ by }) => kinds.includes(by)).length;
    return {
      ...{
        passages: this.#sitting.passages.byId.size,
        answered: count('question', 'check'),
        checks: count('check'),
      },
      ...{ skipped: this.#ledger.skipped.size, partial: count('marks'), given: count('given') },
      incomplete: rows.filter(this.#isIncomplete).length,
    };
  }

  async next(): Promise<Question | undefined> {
    const next = await this.#open().tutor.next();
    return next && this.#questionOf(next, next);
  }

  async answer(answer: Answer): Promise<void> {
    const { id, ...given } = parseOptions(SCHEMAS.answer, answer, 'field');
    await this.#change(() => {
      const text = this.#textOf(id);
      const marks = checkedMarks(this.#ledger, this.#sitting.task, text, given);
      return { kind: 'answer', rows: [{ ...text, ...marks }], check: this.#isCheck(id) };
    });
  }

  async skip(id: string): Promise<void> {
    await this.#change(() => {
      const [text, row] = [this.#textOf(id), this.#ledger.rows.get(id)];
      const isOpen = (!row || row.by === 'marks') && !this.#ledger.skipped.has(id);
      return isOpen ? { kind: 'skip', rows: [text], check: this.#isCheck(id) } : undefined;
    });
  }

  async undo(): ReturnType<Lesson['undo']> {
    let last: Event | undefined;
    await this.#change(() => (last = this.#ledger.undoable) && { kind: 'undo' });
    if (!last) return undefined;
    if (last.kind !== 'answer' && last.kind !== 'skip')
      return { undone: last.kind === 'marks' ? 'marks' : 'types' };
    const [{ tutor }, text] = [this.#sitting, textOf(last.rows[0])];
    // It is being asked again now.
    tutor.asked.set(text.id, last.check);
    tutor.remembered.set(text.id, text);
    return { undone: last.kind, question: await this.question(text.id) };
  }

  async question(id: string): Promise<Question> {
    const text = this.#textOf(id);
    return this.#questionOf(text, await this.#open().tutor.guessFor(text));
  }

  answers(options: Parameters<Lesson['answers']>[0] = {}): Listing<Passage> {
    const { only, ...paging } = parseOptions(SCHEMAS.listing, options);
    const { rows, skipped } = this.#ledger;
    const all =
      only === 'skipped'
        ? [...skipped.values()]
        : [...rows.values()].filter((row) => !only || this.#isIncomplete(row));
    return this.#listed(all.reverse(), paging);
  }

  search(text: string, options: Paging = {}): Listing<Passage> {
    const { text: words = '', ...paging } = parseOptions(SCHEMAS.listing, { ...options, text });
    return this.#listed([...this.#sitting.passages.holding(words)], paging);
  }

  around(id: string) {
    return this.#sitting.passages.around(this.#textOf(id).id);
  }

  occurrences(phrase: string, options: Paging = {}): Listing<Occurrence> {
    const { text: words = '', ...paging } = parseOptions(SCHEMAS.listing, { ...options, text: phrase });
    const { passages, learner, tutor } = this.#sitting;
    const found: Occurrence[] = [];
    if (!learner.readsUnits || !/\S/.test(words)) return pageOf(found, paging);
    for (const place of passages.occurrences(words, ({ id }) => this.#textOf(id).text)) {
      const row = this.#ledger.rows.get(place.id);
      const isOpen = row
        ? this.#ledger.unknownIn(row).length > 0 && !row.spans?.some((span) => overlaps(span, place))
        : !tutor.asked.has(place.id);
      if (isOpen && !isReserved(place) && found.push(place) === MOST_OCCURRENCES) break;
    }
    return pageOf(found, paging);
  }

  async mark(given: (Range & { id: string })[], name: string): Promise<void> {
    const { places, label } = parseOptions(SCHEMAS.marks, { places: given, label: name }, 'field');
    if (!this.#sitting.learner.readsUnits)
      throw new AcclimateError('WRONG_TASK', 'Only a tagger has phrases to mark. Give an answer.');
    await this.#change(() => {
      const key = keyFor(this.#ledger, label);
      const rows = new Map<string, Text & { spans: (Range & { label: string })[] }>();
      for (const { id, start, end } of places) {
        const row = rows.get(id) ?? { ...this.#textOf(id), spans: [] };
        row.spans.push({ start, end, label: key });
        rows.set(id, row);
      }
      for (const row of rows.values())
        checkedSpans(row, [...row.spans, ...(this.#ledger.rows.get(row.id)?.spans ?? [])]);
      return rows.size > 0 ? { kind: 'marks', rows: [...rows.values()] } : undefined;
    });
  }

  addType(given: string): Promise<void> {
    return this.#change(() => {
      const name = newName(this.#ledger, this.#sitting.task, given);
      return { kind: 'add', key: this.#ledger.newKey(name), name };
    });
  }

  renameType(name: string, to: string): Promise<void> {
    return this.#change(() => {
      const key = this.#keyOf(name);
      return { kind: 'rename', key, name: newName(this.#ledger, this.#sitting.task, to, key) };
    });
  }

  mergeTypes(name: string, other: string): Promise<void> {
    return this.#change(() => {
      const [key, into] = [this.#keyOf(name), this.#keyOf(other)];
      if (key === into) throw invalid('A type cannot be merged into itself. Name two.');
      return { kind: 'merge', key, into };
    });
  }

  removeType(name: string): Promise<void> {
    return this.#change(() => ({ kind: 'remove', key: this.#keyOf(name) }));
  }

  setGuidelines(text: string): Promise<void> {
    return this.#writing(() =>
      this.#open().folder.setGuidelines(parseOptions(SCHEMAS.guidelines, { text }).text),
    );
  }

  async progress(): Promise<LessonProgress> {
    const measuring = { ...this.#open(), ledger: this.#ledger };
    const { tutor, warnings } = measuring;
    const [measures, slips] = [await measure(measuring), await doubted(measuring)];
    const questions = slips.flatMap(({ document, prediction }) => {
      const row = this.#ledger.rows.get(String(document.id));
      return row
        ? this.#questionOf(row, {
            suggested: tutor.suggestionOf({ ...row, prediction }),
            suggestedBy: 'model',
          })
        : [];
    });
    return {
      counts: this.counts,
      learning: tutor.learning,
      ...measures,
      doubted: questions,
      warnings: [...warnings],
    };
  }

  async settled(): Promise<void> {
    await this.#writing(() => undefined);
    await this.#open().tutor.settled();
  }

  finish(control: Control = {}): Promise<{ model: Model; report: Report }> {
    return this.#finishing(async () => {
      await this.#writing(() => undefined);
      const { tutor, finish } = this.#open();
      return tutor.paused(() => finish(control));
    });
  }

  async dispose(): Promise<void> {
    await this.#writing(() => undefined);
    await this.#sitting.dispose();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }

  #open(): Sitting {
    if (!this.#sitting.signal.aborted) return this.#sitting;
    throw new AcclimateError(
      'LESSON_CLOSED',
      'This lesson was disposed of, or stopped. Call teach() again to go on.',
    );
  }

  /** `eventOf` sees the state after every earlier change. */
  #change(eventOf: () => Event | undefined): Promise<void> {
    return this.#writing(async () => {
      const [{ folder, tutor }, event] = [this.#open(), eventOf()];
      if (event) await folder.commit(event);
      tutor.wake();
    });
  }

  #keyOf(name: string): string {
    return keyFor(this.#ledger, parseOptions(SCHEMAS.name, { name }).name);
  }

  #textOf(given: string): Text {
    const { id } = parseOptions(SCHEMAS.id, { id: given }, 'field');
    const { passages, tutor } = this.#sitting;
    const found =
      this.#ledger.rows.get(id) ??
      this.#ledger.skipped.get(id) ??
      tutor.remembered.get(id) ??
      passages.byId.get(id);
    if (!found) throw invalid('No passage has this id. Give the id of a question.');
    return textOf(found);
  }

  #isCheck(id: string): boolean {
    const row = this.#ledger.rows.get(id);
    return row
      ? row.by === 'check'
      : (this.#sitting.tutor.asked.get(id) ?? this.#ledger.skipped.get(id)?.check ?? false);
  }

  readonly #isIncomplete = (row: Row) => row.by !== 'marks' && this.#ledger.unknownIn(row).length > 0;

  #passageOf({ id }: Text): Passage {
    const { rows, skipped, nameOf } = this.#ledger;
    const row = rows.get(id);
    const answer = row && {
      ...renamedIn({ ...row, covers: undefined }, nameOf),
      unknown: this.#ledger.unknownIn(row).map(nameOf),
    };
    return { ...this.#textOf(id), ...(answer && { answer }), ...(skipped.has(id) && { skipped: true }) };
  }

  #listed(texts: Text[], paging: { offset: number; limit: number }): Listing<Passage> {
    const { rows, total } = pageOf(texts, paging);
    return { rows: rows.map((text) => this.#passageOf(text)), total };
  }

  #questionOf(text: Text, { suggested, suggestedBy }: Guess): Question {
    return { ...this.#passageOf(text), suggested, suggestedBy, check: this.#isCheck(text.id) };
  }
}
