// From a lesson's `teacher` to what makes its first guesses.
import {
  type Adviser,
  endpointAdviser,
  fileAdviser,
  functionAdviser,
  modelAdviser,
} from '../../lesson/adviser.js';
import type { LessonFolder } from '../../lesson/folder.js';
import { AnswerLog } from '../../teachers/answer-log.js';
import type { TeacherChoice } from '../../teachers/choice.js';
import { BUDGET, type TeacherOptions, withTeacherModel } from '../teacher.js';
import type { TrainingCall } from '../training-call.js';

/** Half of an endpoint's budget goes on guesses, and half on `finish`. */
export function withHalfBudget(teacher: TeacherChoice | undefined): TeacherChoice | undefined {
  return teacher && 'url' in teacher
    ? { ...teacher, budget: Math.ceil((teacher.budget ?? BUDGET) / 2) }
    : teacher;
}

export async function withAdviser<T>(
  call: TrainingCall,
  { teacher, allowHosts, signal }: TeacherOptions & { signal: AbortSignal },
  folder: LessonFolder,
  work: (adviser?: Adviser) => Promise<T>,
): Promise<T> {
  if (!teacher) return work();
  if (typeof teacher === 'function') return work(functionAdviser(teacher, signal));
  if ('labels' in teacher) return work(fileAdviser(await call.readLabelled(teacher.labels)));
  if ('model' in teacher)
    return withTeacherModel(call, teacher.model, (state) => work(modelAdviser(state, signal)));
  const log = await AnswerLog.open(folder.fileOf('teacher'));
  const budget = Math.floor((teacher.budget ?? BUDGET) / 2);
  return work(endpointAdviser({ ...teacher, budget }, log, { allowHosts, signal })).finally(() =>
    log.close(),
  );
}
