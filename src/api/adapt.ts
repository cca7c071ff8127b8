import { z } from 'zod';
import { type Data, dataSchema, readDocuments } from '../formats/index.js';
import { canBeReadTwice } from '../formats/pipes.js';
import { chooseMethod, type MethodChoice, presetSchema } from '../methods/index.js';
import { withModel } from '../model/lend.js';
import { type WordList, wordListSchema } from '../model/options.js';
import { parseOptions } from '../options.js';
import { invocationOf } from '../report/commands.js';
import type { Document, TaskName } from '../text/document.js';
import { checkFit } from '../training/method-config.js';
import { type ResumeOptions, resumeShape } from '../training/resume/format.js';
import { seedSchema } from '../training/settings.js';
import { withGrown } from '../workspace/grow.js';
import { prepareLabelled, readKnowledge } from './open-workspace.js';
import { checkRunOutput, trainAndSave, withCheckpoint } from './resumable.js';
import {
  type CommonOptions,
  commonShape,
  type ReportOptions,
  reportShape,
  type Result,
  TrainingCall,
} from './training-call.js';

export interface AdaptOptions<Kind extends TaskName | undefined = undefined>
  extends CommonOptions<Kind>, ReportOptions, ResumeOptions {
  /** Its text is trained on. Its labels, if any, are never read. */
  data: Data;
  /** `auto` by default. */
  method?: MethodChoice | undefined;
  /** Gold that is trained on, after the method. */
  labelled?: Data | undefined;
  /** Gives the model the labels of `labelled` that it lacks. */
  addLabels?: boolean | undefined;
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
});

/** A missing or unreadable path fails here, before the model is downloaded. */
async function opened(documents: AsyncGenerator<Document>): Promise<AsyncIterable<Document>> {
  const first = await documents.next();
  return (async function* () {
    if (first.done) return;
    yield first.value;
    yield* documents;
  })();
}

/** Adapts a tagger or a classifier to unlabelled text. */
export async function adapt<Kind extends TaskName | undefined = undefined>(
  given: AdaptOptions<Kind>,
): Promise<Result<Kind>> {
  const { data, method, preset, seed, addLabels, ...options } = parseOptions(adaptSchema, given);
  chooseMethod(method, preset);
  return TrainingCall.run(options, async (call) => {
    await checkRunOutput(call, { ...options, data });
    await call.planReport(invocationOf('adapt', given));
    const gold = { ...(await call.readGold()), ...(await readKnowledge(call, options)) };
    return withCheckpoint(call, await canBeReadTwice(data), async (resuming) => {
      const config = chooseMethod(method, preset, {}, resuming?.inherited);
      const reading = readDocuments(data, { ...call.reading, ignoreLabels: true });
      try {
        const documents = await opened(reading);
        return await withModel(options.model, call.loading, (source) => {
          checkFit(config, source);
          const labelled = gold.labelled && prepareLabelled(call, gold.labelled, source, addLabels);
          return trainAndSave<Kind>({
            ...{ call, resuming, source, config, seed },
            data: documents,
            given: { ...gold, labelled: labelled?.documents },
            grow: (scope, from, own, work) =>
              labelled?.added.length
                ? withGrown(scope, from, labelled, { units: undefined, seed: own }, work)
                : work(from),
          });
        });
      } finally {
        await reading.return(undefined);
      }
    });
  });
}
