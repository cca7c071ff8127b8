import type { Document } from '../text/document.js';
import type { Taught, TeacherReport } from '../workspace/taught.js';
import type { Answer } from './forms.js';
import type { Questions } from './questions.js';

type Counts = 'answers' | 'unplaced' | 'unknownLabels' | 'failed';

export const inOrder = ({ checks, texts }: Questions): Document[] => [...checks, ...texts];

/** `answers` are to the questions `inOrder`. */
export function tally(
  { checks, texts }: Questions,
  answers: readonly Answer[],
  facts: Omit<TeacherReport, Counts>,
): Taught {
  const total = (of: (answer: Answer) => number) => answers.reduce((sum, answer) => sum + of(answer), 0);
  const failed = total(({ labels }) => Number(!labels));
  return {
    documents: texts.flatMap((document, index) => {
      const { labels } = answers[checks.length + index];
      return labels ? [{ ...document, complete: undefined, ...labels }] : [];
    }),
    checks: checks.flatMap((document, index) => {
      const { labels } = answers[index];
      return labels ? [{ document, answer: labels }] : [];
    }),
    report: {
      ...facts,
      answers: answers.length - failed,
      unplaced: total(({ unplaced }) => unplaced),
      unknownLabels: total(({ unknownLabels }) => unknownLabels),
      failed,
    },
  };
}
