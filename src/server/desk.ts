// What the teaching page can ask of a lesson. It remembers the open question, so a tab that is closed loses nothing.
import { join } from 'node:path';
import { AcclimateError, messageOf } from '../errors.js';
import { FILES } from '../lesson/folder.js';
import type { Answer, Counts, Lesson, Paging, Question } from '../lesson/types.js';
import type { Progress } from '../progress.js';
import { verdictOf } from '../report/verdict.js';
import type { Range, TaskName } from '../text/document.js';
import { inTurns } from '../turns.js';

/** A check comes without its guess. */
export type Shown = Omit<Question, 'suggested'> & Partial<Pick<Question, 'suggested'>>;

export type Finishing =
  | { status: 'running'; progress?: Progress }
  | { status: 'failed'; message: string }
  | { status: 'done'; headline: string; model: string; warnings: string[] };

export interface DeskState {
  task: TaskName;
  output: string;
  types: readonly string[];
  guidelines: string;
  counts: Counts;
  /** Absent once none is left. */
  question?: Shown | undefined;
}

const shown = ({ suggested, ...question }: Question): Shown =>
  question.check ? question : { ...question, suggested };

/** Each takes one value, as the page sends it. The lesson checks what is in it. */
export function deskOf(lesson: Lesson) {
  const inTurn = inTurns();
  /** The last is the open one. Those before it were interrupted by an undo. */
  let open: Question[] = [];
  let finishing: Finishing | undefined;
  let stopping = new AbortController();

  async function stateAfter(change?: () => Promise<unknown>): Promise<DeskState> {
    return inTurn(async () => {
      await change?.();
      const question = open.at(-1) ?? (await lesson.next());
      if (question && open.length === 0) open.push(question);
      const { task, output, types, guidelines, counts } = lesson;
      return { task, output, types, guidelines, counts, question: question && shown(question) };
    });
  }
  const close = (id: string) => (open = open.filter((question) => question.id !== id));
  /** The open questions may name types that have changed. */
  const renew = async () => (open = await Promise.all(open.map(({ id }) => lesson.question(id))));
  const retyped = (change: () => Promise<void>) => stateAfter(() => change().then(renew));

  async function finish(): Promise<void> {
    stopping = new AbortController();
    finishing = { status: 'running' };
    try {
      const onProgress = (progress: Progress) => (finishing = { status: 'running', progress });
      const { model, report } = await lesson.finish({ signal: stopping.signal, onProgress });
      await model.dispose();
      const { headline } = verdictOf(report);
      finishing = {
        status: 'done',
        headline,
        model: join(lesson.output, FILES.model),
        warnings: report.warnings,
      };
    } catch (error) {
      const isStopped = error instanceof AcclimateError && error.code === 'ABORTED';
      finishing = isStopped ? undefined : { status: 'failed', message: messageOf(error) };
    }
  }

  return {
    state: () => stateAfter(),
    answer: (answer: Answer) => stateAfter(() => lesson.answer(answer).then(() => close(answer.id))),
    skip: ({ id }: { id: string }) => stateAfter(() => lesson.skip(id).then(() => close(id))),
    async undo() {
      let last: Awaited<ReturnType<Lesson['undo']>>;
      const state = await stateAfter(async () => {
        last = await lesson.undo();
        if (last?.question) close(last.question.id).push(last.question);
        else await renew();
      });
      return { state, undone: last?.undone };
    },
    mark: ({ places, label }: { places: (Range & { id: string })[]; label: string }) =>
      stateAfter(() => lesson.mark(places, label)),
    addType: ({ name }: { name: string }) => retyped(() => lesson.addType(name)),
    renameType: ({ name, to }: { name: string; to: string }) => retyped(() => lesson.renameType(name, to)),
    mergeTypes: ({ name, into }: { name: string; into: string }) =>
      retyped(() => lesson.mergeTypes(name, into)),
    removeType: ({ name }: { name: string }) => retyped(() => lesson.removeType(name)),
    setGuidelines: ({ text }: { text: string }) => stateAfter(() => lesson.setGuidelines(text)),

    question: async ({ id }: { id: string }) => shown(await lesson.question(id)),
    answers: (options: Parameters<Lesson['answers']>[0]) => lesson.answers(options),
    search: ({ text, ...paging }: Paging & { text: string }) => lesson.search(text, paging),
    around: ({ id }: { id: string }) => lesson.around(id),
    occurrences: ({ text, ...paging }: Paging & { text: string }) => lesson.occurrences(text, paging),
    progress: () => lesson.progress(),

    finishing({ action }: { action?: 'start' | 'stop' }) {
      if (action === 'start' && finishing?.status !== 'running') void finish();
      if (action === 'stop') stopping.abort();
      return { finishing };
    },
  };
}

export type Desk = ReturnType<typeof deskOf>;
