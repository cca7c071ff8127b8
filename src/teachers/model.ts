// Another model as the teacher.
import { AcclimateError } from '../errors.js';
import { predictDocuments, type PredictingOptions, withRules } from '../model/predict.js';
import type { AnyState } from '../model/state.js';
import { listLabels } from '../scoring/index.js';
import type { Document } from '../text/document.js';
import { type Answer, FORMS, UNUSABLE } from './forms.js';
import { namerOf, type Syllabus } from './syllabus.js';

export function checkModel(teacher: AnyState, syllabus: Syllabus): void {
  const { task, names } = syllabus;
  if (teacher.task !== task) {
    const message = `The teacher is for ${teacher.task.name}, and the model is for ${task.name}. Give a teacher of the model's kind.`;
    throw new AcclimateError('WRONG_TASK', message);
  }
  if (teacher.names.some(namerOf(syllabus))) return;
  const message =
    `The teacher's labels are ${listLabels(teacher.names)}, and none is among the wanted ${listLabels(names)}. ` +
    'Rename them with --label-map TEACHERS=WANTED (labelMap), or take them with --add-labels (addLabels: true).';
  throw new AcclimateError('OPTION_INVALID', message);
}

export async function answersOfModel(
  teacher: AnyState,
  documents: Document[],
  syllabus: Syllabus,
  options: PredictingOptions,
): Promise<Answer[]> {
  const [form, nameOf] = [FORMS[syllabus.task.name], namerOf(syllabus)];
  const total = documents.reduce((sum, { text }) => sum + text.length, 0);
  const answers: Answer[] = [];
  for await (const row of predictDocuments(teacher, documents, { ...options, total })) {
    const { document, prediction } = withRules(row, teacher.rules);
    // A label that is not wanted is no fault of a model's, so the rest of its answer is whole.
    const { spans, labels, label } = syllabus.task.labelsOf(prediction) ?? {};
    const wanted = {
      label,
      spans: spans?.filter((span) => nameOf(span.label)),
      labels: labels?.filter(nameOf),
    };
    const dropped = ((spans ?? labels)?.length ?? 0) - ((wanted.spans ?? wanted.labels)?.length ?? 0);
    const answer = form.read(wanted, document.text, nameOf) ?? UNUSABLE;
    answers.push({ ...answer, unknownLabels: answer.unknownLabels + dropped });
  }
  return answers;
}
