import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import { type Data, dataSchema, readDocuments } from '../formats/index.js';
import { canBeReadTwice } from '../formats/pipes.js';
import { chooseMethod, type MethodChoice, presetSchema } from '../methods/index.js';
import { withModel } from '../model/lend.js';
import { type WordList, wordListSchema } from '../model/options.js';
import { parseOptions } from '../options.js';
import { invocationOf } from '../report/commands.js';
import { TASKS } from '../tasks/index.js';
import type { Documents, TaskName } from '../text/document.js';
import { checkFit } from '../training/method-config.js';
import { type ResumeOptions, resumeShape } from '../training/resume/format.js';
import { seedSchema } from '../training/settings.js';
import { headFor, labelSetSchema, namesWanted, respelled } from '../workspace/label-set.js';
import { gather, opened, poolOf, taskShown } from './gather.js';
import { readKnowledge } from './open-workspace.js';
import { checkRunOutput, trainAndSave, withCheckpoint } from './resumable.js';
import { asksAboutText, checkTeacher, type TeacherOptions, teacherReads, teacherShape } from './teacher.js';
import {
  type CommonOptions,
  commonShape,
  type ReportOptions,
  reportShape,
  type Result,
  TrainingCall,
} from './training-call.js';

export interface AdaptOptions<Kind extends TaskName | undefined = undefined>
  extends CommonOptions<Kind>, ReportOptions, ResumeOptions, TeacherOptions {
  /** Its text is trained on. Its labels, if any, are never read. */
  data: Data;
  /** `auto` by default. */
  method?: MethodChoice | undefined;
  /** Gold that is trained on, after the method. */
  labelled?: Data | undefined;
  /** Gives the model the labels of `labelled` that it lacks. */
  addLabels?: boolean | undefined;
  /** All the types or classes that are wanted. It may have new ones, and leave out the model's. */
  labelSet?: readonly string[] | undefined;
  /** A word list that corrects the labels on which the model trains. */
  hints?: WordList | undefined;
  /** The paper's exact setting, under any that `method` gives. */
  preset?: 'paper' | undefined;
  seed?: number | undefined;
}

export const adaptShape = {
  ...commonShape,
  data: dataSchema,
  method: z.unknown().optional(),
  preset: presetSchema,
  labelled: dataSchema.optional(),
  hints: wordListSchema.optional(),
};
export const adaptSchema = z.strictObject({
  ...adaptShape,
  ...reportShape,
  ...resumeShape,
  seed: seedSchema.optional(),
  addLabels: z.boolean().default(false),
  labelSet: labelSetSchema.optional(),
  ...teacherShape,
});

/** Adapts a tagger or a classifier to unlabelled text. */
export async function adapt<Kind extends TaskName | undefined = undefined>(
  given: AdaptOptions<Kind>,
): Promise<Result<Kind>> {
  const { data, method, preset, seed, labelSet, ...options } = parseOptions(adaptSchema, given);
  chooseMethod(method, preset);
  await checkTeacher(options);
  return TrainingCall.run(options, async (call) => {
    await checkRunOutput(call, { ...options, ...teacherReads(options), data });
    await call.planReport(invocationOf('adapt', given));
    const gold = { ...(await call.readGold()), ...(await readKnowledge(call, options)) };
    const task = await taskShown(call, options, gold.labelled);
    const teaches = options.labelled ?? options.teacher ?? (labelSet && options.hints);
    const newHead = teaches ? headFor(task ?? TASKS.tagging, options.scheme) : undefined;
    const rereads = await canBeReadTwice(data);
    const read = () => readDocuments(data, { ...call.reading, ignoreLabels: true });
    return withCheckpoint(call, rereads, async (resuming) => {
      const config = chooseMethod(method, preset, {}, resuming?.inherited);
      const reading = read();
      try {
        let documents: Documents = await opened(reading);
        return await withModel(options.model, { ...call.loading, newHead }, async (loaded) => {
          if (loaded.spec.bare && !task) {
            const message = `This is a bare encoder, so name its task with --task (task): ${Object.keys(TASKS).join(', ')}.`;
            throw new AcclimateError('OPTION_INVALID', message);
          }
          const wanted = labelSet && namesWanted(labelSet, loaded.task);
          const source = wanted ? respelled(loaded, wanted) : loaded;
          checkFit(config, source);
          const pool = asksAboutText(options) ? await poolOf(call, source, rereads ? read() : documents) : [];
          if (asksAboutText(options) && !rereads) documents = pool;
          const { known, growth } = await gather(call, options, source, { ...gold, labelSet: wanted }, pool);
          return trainAndSave<Kind>({
            call,
            resuming,
            source,
            config,
            seed,
            growth,
            data: documents,
            given: known,
          });
        });
      } finally {
        await reading.return(undefined);
      }
    });
  });
}
