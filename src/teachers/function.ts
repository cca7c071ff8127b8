// A program's own function as the teacher.
import { abortable } from '../abort.js';
import { AcclimateError, throwIfAborted } from '../errors.js';
import { hashOf } from '../training/hash.js';
import { type Asker, withGrace } from './ask.js';
import type { TeacherFunction } from './choice.js';
import { FORMS, UNUSABLE } from './forms.js';
import { namerOf, type Syllabus } from './syllabus.js';

export function functionAsker(teacher: TeacherFunction, syllabus: Syllabus): Asker {
  const { task, names, open, labelMap } = syllabus;
  const [form, nameOf] = [FORMS[task.name], namerOf(syllabus)];
  const wanted = hashOf([task.name, names, open, labelMap]);
  return {
    remedy: `The function must return ${form.sample}, with labels that are wanted.`,
    keyOf: ({ text, target }) => hashOf([wanted, text, target]),
    async ask({ id, text, target, origin }, signal) {
      try {
        const question = { id, text, ...(target && { target: { ...target } }) };
        const given = await withGrace(signal, (late) =>
          abortable(Promise.resolve(teacher(question, { signal: late })), late),
        );
        return form.read(given, text, nameOf) ?? UNUSABLE;
      } catch (cause) {
        throwIfAborted(signal);
        // Its message may quote the text.
        const message =
          'The teacher function threw an error, which is the "cause" of this one. Mend that, and run again.';
        throw new AcclimateError('TEACHER_FAILED', message, { ...origin, cause });
      }
    },
  };
}
