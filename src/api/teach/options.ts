import { z } from 'zod';
import { type Data, dataSchema, type InputOptions, inputShape } from '../../formats/index.js';
import { modelSchema, taskSchema } from '../../model/lend.js';
import type { Model } from '../../model/model.js';
import { type LoadOptions, loadShape } from '../../model/options.js';
import { type ScoreOptions, scoreShape } from '../../scoring/index.js';
import type { TaskName } from '../../text/document.js';
import { seedSchema } from '../../training/settings.js';
import { labelSetSchema } from '../../workspace/label-set.js';
import { type TeacherOptions, teacherShape } from '../teacher.js';

export interface TeachOptions<Kind extends TaskName | undefined = undefined>
  extends LoadOptions, InputOptions, ScoreOptions, TeacherOptions {
  /** A hub name, a folder, or a loaded model, which is left unchanged. It may be a bare encoder. */
  model: string | Model;
  /** The text to ask about. Its labels, if any, are never read. */
  data: Data;
  /** The lesson's folder. If it holds one, that goes on. */
  output: string;
  /** The types or classes to start with, if not the model's. */
  labelSet?: readonly string[] | undefined;
  /** Of a bare encoder: that of `labelled`, or else tagging. */
  task?: Kind;
  /** Gold that the user has already. */
  labelled?: Data | undefined;
  /** Gold that `finish` scores. */
  test?: Data | undefined;
  seed?: number | undefined;
}

/** @internal */
export const teachSchema = z.strictObject({
  model: modelSchema,
  data: dataSchema,
  output: z.string().min(1),
  labelSet: labelSetSchema.optional(),
  task: taskSchema,
  labelled: dataSchema.optional(),
  test: dataSchema.optional(),
  seed: seedSchema.optional(),
  ...teacherShape,
  ...inputShape,
  ...scoreShape,
  ...loadShape,
});
