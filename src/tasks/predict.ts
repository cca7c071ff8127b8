// `acclimate predict`: from files to an output, shared among ranks, and resumable if the output has a path.
import { existsSync } from 'node:fs';
import { z } from 'zod';
import { placeOn, Session, withTeam } from '../engine/index.js';
import { mpiShape } from '../engine/mpi.js';
import { AcclimateError } from '../errors.js';
import {
  checkPredictionOutput,
  emitWarning,
  inputShape,
  OUTPUT_FORMATS,
  outputShape,
  readDocuments,
  readOptionsOf,
  type WriteOptions,
  writePredictions,
} from '../formats/index.js';
import { canBeReadTwice } from '../formats/pipes.js';
import { formatByName } from '../formats/sinks.js';
import { withAnyModel } from '../model/load.js';
import { loadShape } from '../model/options.js';
import { after, predictDocuments, withRules } from '../model/predict.js';
import type { AnyState } from '../model/state.js';
import { parseOptions } from '../options.js';
import { DECODERS } from '../pipeline/backend.js';
import type { Predicted } from '../pipeline/outputs.js';
import { isEcho, lead, leads, type Team } from '../team.js';
import type { Document } from '../text/document.js';
import { RunFolder } from '../training/resume/folder.js';
import { resumeShape, stoppedAtCheckpoint } from '../training/resume/format.js';
import { identifyPredictor } from '../training/resume/identity.js';
import { PredictionLog } from './prediction-log.js';

const schema = z.strictObject({
  ...outputShape,
  format: z.enum(OUTPUT_FORMATS).optional(),
  ...resumeShape,
  ...inputShape,
  decoder: z.enum(DECODERS).optional(),
  ...loadShape,
  ...mpiShape,
});

type Rows = AsyncIterable<Predicted>;
/** Takes the predictions where there is no output. */
export type Printer = (rows: Rows, format: WriteOptions['format']) => Promise<void>;

interface Job {
  team: Team;
  writing: WriteOptions;
  documents: AsyncGenerator<Document>;
  /** Once the first `skipped` characters have been dealt with. */
  predict: (documents: AsyncIterable<Document>, skipped?: number) => Rows;
  finished: (rows: Rows) => Rows;
}

/** A rank that does not write. It stops quietly with rank 0, whose own failure, if any, is reported. */
async function help({ team, documents, predict }: Job): Promise<void> {
  try {
    const rows = predict(after(await lead(team, () => Promise.resolve(0)), documents))[
      Symbol.asyncIterator
    ]();
    while (!(await rows.next()).done);
  } catch (error) {
    if (!isEcho(error)) throw error;
  }
}

async function writeWithLog(job: Job, folder: RunFolder, log: PredictionLog): Promise<void> {
  const { team, writing, documents, predict, finished } = job;
  async function* rows() {
    let skipped = 0;
    for await (const row of log.replay(documents)) {
      skipped += row.document.text.length;
      yield row;
    }
    yield* log.record(predict(documents, skipped));
  }
  if (writing.mayRepeat) await log.resume();
  else if (existsSync(log.file))
    emitWarning('This run replaces the checkpoint of an unfinished one. Only --resume goes on from it.');
  await folder.keepOnly(writing.mayRepeat ? [log.file] : []);
  try {
    await lead(team, () => Promise.resolve(log.count));
    await writePredictions(finished(rows()), { ...writing, staging: folder.path });
  } catch (error) {
    if (log.count > 0) throw stoppedAtCheckpoint(error);
    await folder.remove().catch(() => undefined);
    throw error;
  } finally {
    await documents.return(undefined);
  }
  await folder.removeAtEnd();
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
  const { output, overwrite, format: named, resume, decoder, ...options } = parseOptions(schema, given);
  if (resume && output === undefined)
    throw new AcclimateError(
      'OPTION_INVALID',
      'The checkpoint is kept beside the output, so --resume needs -o.',
    );
  const format = named ?? formatByName(output, ['csv', 'conll', 'tsv'] as const);
  const writing = { format, output, overwrite, mayRepeat: resume };
  const reading = { ...readOptionsOf(options), ignoreLabels: true };
  const { signal, onProgress } = options;

  async function predictWith(state: AnyState, team: Team, total: number | undefined): Promise<void> {
    const job: Job = {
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
      async *finished(rows) {
        for await (const row of rows) yield withRules(row, state.rules);
      },
    };
    if (!leads(team)) return help(job);
    await checkPredictionOutput(writing, state.checkpoint.task);
    if (output === undefined) {
      await lead(team, () => Promise.resolve(0));
      return print(job.finished(job.predict(job.documents)), format);
    }
    await Session.run({}, async (session) => {
      // An export must predict where the engine is not built.
      const folder = await RunFolder.claim('runtime' in state ? undefined : session, output);
      const log = new PredictionLog(folder.path, () => identifyPredictor(name, state, decoder));
      await writeWithLog(job, folder, log);
    });
  }

  await withTeam(options, async (team) => {
    const total = await lead(team, async () => {
      await checkPredictionOutput(writing);
      // This pass gives the bar its total, and finds bad input before any work. The next one gives the warnings.
      if (!(await canBeReadTwice(paths))) return undefined;
      return countCharacters(readDocuments({ paths }, { ...reading, onWarning: () => undefined }));
    });
    const loading = { ...options, ...(await placeOn(team, options)) };
    await withAnyModel(name, loading, (state) => predictWith(state, team, total));
  });
}
