// `acclimate predict`: from files to an output, shared among ranks, and resumable if the output has a path.
import { existsSync } from 'node:fs';
import { z } from 'zod';
import { withClaim } from '../../claim.js';
import { placeOn, PRECISIONS, withTeam } from '../../engine/index.js';
import { mpiShape } from '../../engine/mpi.js';
import { AcclimateError } from '../../errors.js';
import {
  checkPredictionOutput,
  inputShape,
  OUTPUT_FORMATS,
  outputShape,
  readDocuments,
  readOptionsOf,
  type WriteOptions,
  writePredictions,
} from '../../formats/index.js';
import { redirected, refuseOverlap } from '../../formats/overlap.js';
import { canBeReadTwice } from '../../formats/pipes.js';
import { formatByName } from '../../formats/sinks.js';
import { withAnyModel } from '../../model/lend.js';
import { loadShape, minScoreSchema } from '../../model/options.js';
import { after, finished, predictDocuments } from '../../model/predict.js';
import { type AnyState, withCuts } from '../../model/state.js';
import { parseOptions } from '../../options.js';
import { type Decoder, DECODERS } from '../../pipeline/backend.js';
import { isEcho, lead, leads, type Team } from '../../team.js';
import type { Answered, Document, Predicted } from '../../text/document.js';
import { RunFolder } from '../../training/resume/folder.js';
import { isUnusable, resumeShape, stoppedAtCheckpoint } from '../../training/resume/format.js';
import { identifyPredictor } from '../../training/resume/identity.js';
import { cutsIn, inheritedFrom, sayGoingOn, type Settings } from '../../training/resume/inherit.js';
import { loggedIdentity, PredictionLog } from './log.js';

const schema = z.strictObject({
  ...outputShape,
  format: z.enum(OUTPUT_FORMATS).optional(),
  ...resumeShape,
  ...inputShape,
  decoder: z.enum(DECODERS).optional(),
  minScore: minScoreSchema,
  ...loadShape,
  ...mpiShape,
});

type Rows = AsyncIterable<Predicted>;
/** Takes the predictions where there is no output. */
export type Printer = (rows: AsyncIterable<Answered>, format: WriteOptions['format']) => Promise<void>;

interface PredictionJob {
  team: Team;
  writing: WriteOptions;
  documents: AsyncGenerator<Document>;
  /** Once the first `skipped` characters have been dealt with. */
  predict: (documents: AsyncIterable<Document>, skipped?: number) => Rows;
  finish: (rows: Rows) => AsyncIterable<Answered>;
}

/** Whether another run's checkpoint may be destroyed. A call that asks to go on never does that. */
const replaces = ({ overwrite, mayRepeat }: WriteOptions) => overwrite === true && !mayRepeat;

/** A rank that does not write. It stops quietly with rank 0, whose own failure, if any, is reported. */
async function help({ team, documents, predict }: PredictionJob): Promise<void> {
  try {
    const rows = predict(after(await lead(team, () => Promise.resolve(0)), documents))[
      Symbol.asyncIterator
    ]();
    while (!(await rows.next()).done);
  } catch (error) {
    if (!isEcho(error)) throw error;
  }
}

async function* joined(first: Document[], rest: AsyncIterable<Document>) {
  yield* first;
  yield* rest;
}

async function writeWithLog(job: PredictionJob, folder: RunFolder, log: PredictionLog): Promise<void> {
  const { team, writing, documents, predict, finish } = job;
  async function* rows() {
    let skipped = 0;
    const saved = log.replay(documents, replaces(writing));
    let next = await saved.next();
    if (!next.done && !writing.mayRepeat) sayGoingOn('prediction');
    for (; !next.done; next = await saved.next()) {
      skipped += next.value.document.text.length;
      yield next.value;
    }
    await lead(team, () => Promise.resolve(log.count));
    yield* log.record(predict(joined(next.value, documents), skipped));
  }
  await folder.keepOnly([log.file]);
  try {
    await writePredictions(finish(rows()), { ...writing, staging: folder.path });
  } catch (error) {
    throw existsSync(log.file) ? stoppedAtCheckpoint(error) : error;
  } finally {
    await documents.return(undefined);
  }
  await folder.clearAtEnd();
}

/** The options that a stopped run had, for those that this one does not give. */
async function stoppedSettings(folder: RunFolder, writing: WriteOptions): Promise<Settings> {
  try {
    folder.refuse('index');
    return inheritedFrom(await loggedIdentity(folder.log), replaces(writing));
  } catch (error) {
    if (replaces(writing) && isUnusable(error)) return {};
    throw error;
  }
}

async function countCharacters(documents: AsyncIterable<Document>): Promise<number> {
  let total = 0;
  for await (const { text } of documents) total += text.length;
  return total;
}

export async function predictFiles(
  name: string,
  paths: string[],
  given: unknown,
  print: Printer,
): Promise<void> {
  const { output, overwrite, format: named, resume, ...options } = parseOptions(schema, given);
  if (resume && output === undefined)
    throw new AcclimateError(
      'OPTION_INVALID',
      'The checkpoint is kept beside the output, so --resume needs -o.',
    );
  const format = named ?? formatByName(output, ['csv', 'conll', 'tsv'] as const);
  const writing = { format, output, overwrite, mayRepeat: resume };
  const reading = { ...readOptionsOf(options), ignoreLabels: true };
  const { signal, onProgress } = options;

  async function predictWith(
    state: AnyState,
    team: Team,
    total: number | undefined,
    { decoder, minScore }: { decoder: Decoder | undefined; minScore: number | undefined },
    folder?: RunFolder,
  ) {
    const job: PredictionJob = {
      team,
      writing,
      documents: readDocuments({ paths }, reading),
      predict: (documents, skipped = 0) =>
        predictDocuments(state, documents, {
          decoder,
          team,
          signal,
          onProgress,
          total: total && total - skipped,
        }),
      async *finish(rows) {
        for await (const row of rows) yield finished(row, state.rules, minScore);
      },
    };
    if (!leads(team)) return help(job);
    await checkPredictionOutput(writing, state.spec.task);
    if (!folder) {
      await lead(team, () => Promise.resolve(0));
      return print(job.finish(job.predict(job.documents)), format);
    }
    const chosen = (['decoder', 'precision', 'minScore'] as const).filter(
      (key) => options[key] !== undefined,
    );
    const identify = async () => ({
      ...(await identifyPredictor(name, state, decoder, minScore)),
      given: chosen,
    });
    await writeWithLog(job, folder, new PredictionLog(folder.log, identify));
  }

  async function predictInto(team: Team, folder?: RunFolder): Promise<void> {
    const [stored, total] = await lead(
      team,
      async () =>
        [
          folder ? await stoppedSettings(folder, writing) : {},
          // This pass gives the bar its total, and finds bad input before any work. The next one gives the warnings.
          (await canBeReadTwice({ paths }))
            ? await countCharacters(readDocuments({ paths }, { ...reading, onWarning: () => undefined }))
            : undefined,
        ] as const,
    );
    const decoder = options.decoder ?? DECODERS.find((each) => each === stored.decoder);
    const precision = options.precision ?? PRECISIONS.find((each) => each === stored.precision);
    const minScore = options.minScore ?? minScoreSchema.safeParse(stored.minScore).data;
    const cuts = cutsIn(replaces(writing) ? {} : stored);
    const loading = { ...options, precision, ...(await placeOn(team, options)) };
    await withAnyModel(name, loading, (state) =>
      predictWith(withCuts(state, cuts), team, total, { decoder, minScore }, folder),
    );
  }

  await withTeam(options, async (team) => {
    await lead(team, async () => {
      const destination = output ?? (await redirected('stdout'));
      if (destination)
        await refuseOverlap(destination, { model: name, data: { paths }, rules: options.rules });
      await checkPredictionOutput(writing);
    });
    if (output === undefined || !leads(team)) return predictInto(team);
    return withClaim(output, (path) => predictInto(team, new RunFolder(path)));
  });
}
