import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import { type Data, dataSchema, readAll } from '../formats/index.js';
import { supervised, trainSettings } from '../methods/supervised.js';
import { withModel } from '../model/lend.js';
import { parseOptions } from '../options.js';
import { invocationOf } from '../report/commands.js';
import { TASKS } from '../tasks/index.js';
import type { TaskName } from '../text/document.js';
import { checkFit, configure, inheritedBy } from '../training/method-config.js';
import { type ResumeOptions, resumeShape } from '../training/resume/format.js';
import { type FitSettings, fitShape, seedSchema } from '../training/settings.js';
import { namedGold, taskOfGold } from '../workspace/gold.js';
import { headFor, labelSetSchema, namesWanted, respelled } from '../workspace/label-set.js';
import { prepareLabelled } from './open-workspace.js';
import { checkRunOutput, trainAndSave, withCheckpoint } from './resumable.js';
import {
  type CommonOptions,
  commonShape,
  type ReportOptions,
  reportShape,
  type Result,
  TrainingCall,
} from './training-call.js';

export interface TrainOptions<Kind extends TaskName | undefined = undefined>
  extends CommonOptions<Kind>, ReportOptions, ResumeOptions, Partial<FitSettings> {
  /** The gold to train on, under either name. */
  data?: Data | undefined;
  labelled?: Data | undefined;
  /** Gives a trained model the gold's labels that it lacks. A bare encoder always gets them. */
  addLabels?: boolean | undefined;
  /** All the types or classes that are wanted. It may have new ones, and leave out the model's. */
  labelSet?: readonly string[] | undefined;
  seed?: number | undefined;
}

const schema = z.strictObject({
  ...commonShape,
  ...reportShape,
  ...resumeShape,
  data: dataSchema.optional(),
  labelled: dataSchema.optional(),
  addLabels: z.boolean().default(false),
  labelSet: labelSetSchema.optional(),
  seed: seedSchema.optional(),
  ...z.object(fitShape).partial().shape,
});

/** Fine-tunes a bare encoder, or a trained tagger or classifier, on gold. */
export async function train<Kind extends TaskName | undefined = undefined>(
  given: TrainOptions<Kind>,
): Promise<Result<Kind>> {
  const options = parseOptions(schema, given);
  const { labelMap, seed, units, labelSet, addLabels } = options;
  const data = options.data ?? options.labelled;
  if (data === undefined || (options.data !== undefined && options.labelled !== undefined)) {
    throw new AcclimateError(
      'OPTION_INVALID',
      'Give the gold to train on as "data" or as "labelled", and not as both.',
    );
  }
  const settings = trainSettings(z.object(fitShape).partial().parse(options));
  configure(supervised, settings, undefined);
  return TrainingCall.run(options, async (call) => {
    await checkRunOutput(call, options);
    await call.planReport(invocationOf('train', given));
    const all = await readAll(data, call.reading);
    if (all.length === 0)
      throw new AcclimateError('EMPTY_CORPUS', 'The data holds no text to train on. Check the paths.');
    const held = await call.readGold();
    call.reading.named?.check();

    const task = options.task ? TASKS[options.task] : taskOfGold(all);
    const { added } = namedGold(all, task, { labelMap, known: [], addLabels: true, warn: () => undefined });
    const loading = {
      ...call.loading,
      newHead: labelSet
        ? headFor(task, options.scheme)
        : { task: task.name, labels: task.withNames([], added, options.scheme) },
    };
    return withCheckpoint(call, true, (resuming) =>
      withModel(options.model, loading, (loaded) => {
        const wanted = labelSet && namesWanted(labelSet, loaded.task);
        const source = wanted ? respelled(loaded, wanted) : loaded;
        const config = configure(
          supervised,
          settings,
          undefined,
          inheritedBy('supervised', resuming?.inherited),
        );
        checkFit(config, source);
        const gold = prepareLabelled(call, all, source, { addLabels, wanted });
        return trainAndSave<Kind>({
          ...{ call, resuming, source, config, seed },
          data: gold.documents,
          given: { ...held, trained: gold.documents, labelSet: wanted },
          growth: { ...gold, units },
        });
      }),
    );
  });
}
