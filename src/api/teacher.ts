// From a call's teacher to its answers.
import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import type { Reads } from '../formats/overlap.js';
import type { ModelState } from '../model/state.js';
import { type TeacherChoice, teacherSchema } from '../teachers/choice.js';
import { taughtByFile } from '../teachers/file.js';
import type { Pool, Syllabus } from '../teachers/syllabus.js';
import type { Document } from '../text/document.js';
import type { Taught } from '../workspace/taught.js';
import type { TrainingCall } from './training-call.js';

export interface TeacherOptions {
  /** Labels the text: a file of labels, another model, a language model's endpoint, or a function. */
  teacher?: TeacherChoice | undefined;
  /** A text file that tells a language model how to label. */
  guidelines?: string | undefined;
  /** The hosts, besides this machine, that may be sent text. */
  allowHosts?: string[] | undefined;
}

export const teacherShape = {
  teacher: teacherSchema.optional(),
  guidelines: z.string().min(1).optional(),
  allowHosts: z.array(z.string().min(1)).optional(),
};

export interface TeacherContext {
  /** The user's model, before it is grown. */
  source: ModelState;
  names: readonly string[];
  open: boolean;
  labelled: Document[];
  pool: Pool;
}

/** Before any work or download. */
export async function checkTeacher({ teacher, guidelines }: TeacherOptions): Promise<void> {
  if (guidelines !== undefined && !teacher) throw new AcclimateError('OPTION_INVALID', 'No teacher.');
  await Promise.resolve();
}

export const teacherReads = ({ teacher, guidelines }: TeacherOptions): Reads => ({ teacher, guidelines });

export const asksAboutText = ({ teacher }: TeacherOptions) => teacher !== undefined && !('labels' in teacher);

export async function askTeacher(
  call: TrainingCall,
  { teacher }: TeacherOptions,
  { source, names, open, labelled }: TeacherContext,
): Promise<Taught> {
  const labelMap = { [source.scheme.outside]: 'O', ...call.options.labelMap };
  const { task, reader } = source;
  const syllabus: Syllabus = {
    task,
    names,
    open,
    labelled,
    labelMap,
    markers: reader.markers,
    warn: call.warn,
  };
  if (teacher && 'labels' in teacher) return taughtByFile(await call.readLabelled(teacher.labels), syllabus);
  throw new AcclimateError('OPTION_INVALID', 'Give a file of labels as the teacher.');
}
