import { z } from 'zod';
import { findDonor } from '../distill/donor.js';
import { distil } from '../distill/index.js';
import type { DistillReport } from '../distill/report.js';
import { DISTILL_DEFAULTS, type DistillSettings, distillShape, fitSettings } from '../distill/settings.js';
import { augmented, holdBack, repeated } from '../distill/text.js';
import { EngineScope } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { type Data, dataSchema, readDocuments } from '../formats/index.js';
import { supervised } from '../methods/supervised.js';
import { withModel } from '../model/lend.js';
import { type ModelFor, modelOf } from '../model/model.js';
import type { ModelState } from '../model/state.js';
import { sum } from '../numbers.js';
import { parseOptions } from '../options.js';
import { readBlocks } from '../pipeline/blocks.js';
import { startStage } from '../progress.js';
import type { Document, TaskName } from '../text/document.js';
import { configure } from '../training/method-config.js';
import { type ResumeOptions, resumeShape } from '../training/resume/format.js';
import { seedSchema } from '../training/settings.js';
import { sampleDocuments } from '../workspace/sample.js';
import { opened } from './gather.js';
import { prepareLabelled, readKnowledge } from './open-workspace.js';
import { checkRunOutput, type Resuming, runAndSave, withCheckpoint } from './resumable.js';
import { type CommonOptions, commonShape, TrainingCall } from './training-call.js';

export interface DistillOptions<Kind extends TaskName | undefined = undefined>
  extends Omit<CommonOptions<Kind>, 'dev' | 'mpi'>, ResumeOptions, Partial<DistillSettings> {
  /** Text of the kind that the student is for. Its labels, if any, are never read. */
  data: Data;
  /** The encoder whose first layers the student starts from: a hub name or a folder, which may be the teacher's. */
  student?: string | undefined;
  /** Gold that is trained on, beside the teacher's answers. */
  labelled?: Data | undefined;
  seed?: number | undefined;
}

export interface DistillResult<Kind extends TaskName | undefined = undefined> {
  model: ModelFor<Kind>;
  report: DistillReport;
}

const settingsSchema = z.object(distillShape).partial();
const schema = z
  .strictObject({
    ...commonShape,
    ...resumeShape,
    ...settingsSchema.shape,
    data: dataSchema,
    student: z.string().min(1).optional(),
    labelled: dataSchema.optional(),
    seed: seedSchema.optional(),
  })
  .omit({ dev: true, mpi: true });
type Options = z.output<typeof schema>;

/** Where it is not given: the stopped run's, or else the default. */
function settingsOf(options: Options, resuming: Resuming | undefined): DistillSettings {
  const stored = resuming?.inherited.method === 'distill' ? settingsSchema.parse(resuming.inherited) : {};
  const given = Object.entries(settingsSchema.parse(options) as object).filter(
    ([, value]) => value !== undefined,
  );
  return { ...DISTILL_DEFAULTS, ...stored, ...(Object.fromEntries(given) as object) };
}

async function someTokens(documents: Document[], { reader }: ModelState): Promise<Int32Array> {
  const stride = Math.ceil(documents.length / 100);
  const tokens: number[] = [];
  for await (const { tokenized } of readBlocks(
    documents.filter((_, index) => index % stride === 0),
    reader,
  ))
    for (const token of tokenized.tokens) tokens.push(token);
  return Int32Array.from(tokens);
}

/** Trains a small model to give a model's answers on this kind of text. */
export async function distill<Kind extends TaskName | undefined = undefined>(
  given: DistillOptions<Kind>,
): Promise<DistillResult<Kind>> {
  const options = parseOptions(schema, given);
  const { data, student, signal, onProgress } = options;
  return TrainingCall.run({ ...options, mpi: false }, async (call) => {
    await checkRunOutput(call, options);
    const [{ test }, { labelled }] = [await call.readGold(), await readKnowledge(call, options)];
    const reading = readDocuments(data, { ...call.reading, ignoreLabels: true });

    async function attempt(
      scope: EngineScope,
      teacher: ModelState,
      sample: Sampler,
      resuming: Resuming | undefined,
    ) {
      const settings = settingsOf(options, resuming);
      const seed = options.seed ?? Number(resuming?.inherited.seed ?? 0);
      const gold = labelled ? prepareLabelled(call, labelled, teacher).documents : [];
      const { documents, whole } = await sample(settings.tokens);
      const text = holdBack(documents, gold, teacher.reader, seed);
      const donor = await findDonor(scope, teacher, student, await someTokens(text.own, teacher), {
        signal,
        onProgress,
      });
      const { layers, hidden, maxTokens } = donor.spec.architecture;
      if ((settings.layers ?? 0) > layers)
        throw new AcclimateError(
          'OPTION_INVALID',
          `Wrong option "layers": ${donor.spec.source.name} has only ${layers}.`,
        );
      const characters =
        sum(documents.map((document) => document.text.length)) * Math.max(1, settings.tokens / whole.tokens);
      const taught = [
        ...text.own,
        ...augmented(text, teacher.reader, donor.spelling.names, characters, seed),
      ];
      const shown = { name: 'distill', settings: { ...settings, student: donor.spec.source } };
      const job = {
        ...{ call, resuming, seed, growth: undefined },
        source: {
          ...teacher,
          reader: { ...teacher.reader, maxTokens: Math.min(maxTokens, teacher.reader.maxTokens) },
        },
        config: {
          ...configure(supervised, fitSettings(settings, hidden), undefined),
          shown,
          given: Object.keys(given),
        },
        data: [...taught, ...(labelled ? repeated(gold, taught) : [])],
        given: { test, trained: labelled && gold },
      };
      const plan = { teacher, donor, held: text.held, tokens: whole.tokens, settings, seed };
      return runAndSave(
        job,
        (workspace, journal) => distil(workspace, journal, plan),
        async ({ state, report }, placing) => {
          await call.save(state, placing);
          return { model: modelOf(state) as ModelFor<Kind>, report: call.completed(report) };
        },
      );
    }

    try {
      const documents = await opened(reading);
      return await withModel(options.model, call.loading, (teacher) => {
        let drawn: ReturnType<Sampler> | undefined;
        const sample: Sampler = (tokens) =>
          (drawn ??= sampleDocuments(
            documents,
            teacher.reader,
            { tokens, seed: 0, mostSentenceTokens: null },
            startStage(options, 'read'),
          ));
        return withCheckpoint(call, true, (resuming) =>
          EngineScope.run({ threads: teacher.threads, signal }, (scope) =>
            attempt(scope, teacher, sample, resuming),
          ),
        );
      });
    } finally {
      await reading.return(undefined);
    }
  });
}

type Sampler = (tokens: number) => ReturnType<typeof sampleDocuments>;
