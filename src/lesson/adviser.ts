// A teacher in a lesson. It is asked about the coming questions, and its answers are their first guesses.
import type { AnyState } from '../model/state.js';
import { AnswerLog } from '../teachers/answer-log.js';
import { askAll, isNew } from '../teachers/ask.js';
import type { EndpointChoice, TeacherFunction } from '../teachers/choice.js';
import type { Endpoint } from '../teachers/endpoint/index.js';
import { moved } from '../teachers/file.js';
import { functionAsker } from '../teachers/function.js';
import { answersOfModel, checkModel } from '../teachers/model.js';
import { chooseExamples, shuffledGold } from '../teachers/questions.js';
import { namerOf, type Syllabus } from '../teachers/syllabus.js';
import type { Document } from '../text/document.js';
import { keptIn, type Labels, renamedIn } from '../text/labels.js';
import { idOf } from './passages.js';

export interface Adviser {
  /** Under the syllabus's names. Undefined where it has no answer. */
  ask(documents: Document[], syllabus: Syllabus, guidelines: string): Promise<(Labels | undefined)[]>;
  /** Where it has answers for only these passages. */
  only?: ReadonlyMap<string, unknown>;
}

export function fileAdviser(rows: Document[]): Adviser {
  const only = new Map(rows.map((row) => [idOf(row), row]));
  return {
    only,
    ask(documents, syllabus) {
      const nameOf = namerOf(syllabus);
      const answers = documents.map(({ id, text }) => {
        const row = only.get(String(id));
        const labels = row && syllabus.task.labelsOf(row);
        if (!labels) return undefined;
        const wanted = keptIn(moved(labels, row.text, text), (name) => nameOf(name) !== undefined);
        return renamedIn(wanted, (name) => nameOf(name) ?? name);
      });
      return Promise.resolve(answers);
    },
  };
}

export const modelAdviser = (teacher: AnyState, signal: AbortSignal): Adviser => ({
  async ask(documents, syllabus) {
    checkModel(teacher, syllabus);
    const answers = await answersOfModel(teacher, documents, syllabus, { signal, onWarning: syllabus.warn });
    return answers.map(({ labels }) => labels);
  },
});

export const functionAdviser = (teacher: TeacherFunction, signal: AbortSignal): Adviser => ({
  ask: async (documents, syllabus) =>
    (
      await askAll(functionAsker(teacher, syllabus), documents, await AnswerLog.open(undefined), { signal })
    ).map(({ labels }) => labels),
});

export function endpointAdviser(
  choice: EndpointChoice & { budget: number },
  log: AnswerLog,
  { allowHosts, signal }: { allowHosts: string[] | undefined; signal: AbortSignal },
): Adviser {
  let open: { briefing: string; endpoint: Endpoint } | undefined;
  let left = choice.budget;
  return {
    async ask(documents, syllabus, guidelines) {
      // Its examples stay the same for as long as the rest does, so that the server's cache and ours both serve.
      const briefing = JSON.stringify([syllabus.names, guidelines]);
      if (open?.briefing !== briefing) {
        const { openEndpoint } = await import('../teachers/endpoint/index.js');
        const examples = chooseExamples(shuffledGold(syllabus.labelled));
        open = {
          briefing,
          endpoint: await openEndpoint(choice, syllabus, { allowHosts, guidelines, examples, signal }),
        };
      }
      const { endpoint } = open;
      const asked = documents.filter((document) => !isNew(endpoint, log)(document) || left-- > 0);
      if (left < 0) syllabus.warn("The teacher's budget for guesses is spent, so the model makes them.");
      const answers = await askAll(endpoint, asked, log, { signal });
      return documents.map((document) => answers[asked.indexOf(document)]?.labels);
    },
  };
}
