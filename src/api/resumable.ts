// The course that adapt, train and distill share: claim the output, train with checkpoints, save, and clear up.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { withClaim } from '../claim.js';
import { EngineScope } from '../engine/index.js';
import { AcclimateError, emitWarning, type ErrorCode } from '../errors.js';
import { type Reads, refuseOverlap } from '../formats/overlap.js';
import { checkModelOutput } from '../model/save.js';
import { type ModelState, withCuts } from '../model/state.js';
import type { Placing } from '../output.js';
import { isWithin } from '../paths.js';
import { MANIFEST_FILE } from '../pretrained/index.js';
import { lead, leads } from '../team.js';
import type { Document, TaskName } from '../text/document.js';
import { DocumentsHash, hashDocuments, hashOf, hashPhrases } from '../training/hash.js';
import type { MethodConfig } from '../training/method-config.js';
import { RunFolder } from '../training/resume/folder.js';
import {
  hasTrained,
  type Index,
  isUnusable,
  ofAnotherRun,
  readIndex,
  stoppedAtCheckpoint,
} from '../training/resume/format.js';
import { differences, identify } from '../training/resume/identity.js';
import { inheritedFrom, sayGoingOn, type Settings } from '../training/resume/inherit.js';
import { Journal } from '../training/resume/journal.js';
import { runMethod } from '../training/run-method.js';
import { type Growth, withGrown } from '../workspace/grow.js';
import type { Knowledge, Workspace } from '../workspace/workspace.js';
import { openWorkspace, resourcesFor } from './open-workspace.js';
import type { Result, TrainingCall } from './training-call.js';

/** Where a run keeps its checkpoint, and what it found there. */
export interface Resuming {
  folder: RunFolder;
  stopped: Index | undefined;
  inherited: Settings;
}

interface TrainingJob {
  call: TrainingCall;
  resuming: Resuming | undefined;
  source: ModelState;
  config: MethodConfig;
  /** As the call gives it. */
  seed: number | undefined;
  data: AsyncIterable<Document> | Iterable<Document>;
  given: Knowledge;
  /** What the source must grow to fit, if anything. */
  growth: Growth | undefined;
}

/** A resumed run would only meet these again. */
const RECURRING: ErrorCode[] = ['NOT_FINITE', 'NOTHING_TO_LEARN', 'NOT_FITTED'];

const isOurModel = (folder: string) => existsSync(join(folder, MANIFEST_FILE));
/** Whether another run's checkpoint may be destroyed. A call that asks to go on never does that. */
const replaces = ({ options }: TrainingCall) => options.overwrite === true && !options.resume;
const seedOf = ({ seed, resuming }: TrainingJob) => seed ?? Number(resuming?.inherited.seed ?? 0);

async function updatesInPlace(output: string, model: unknown): Promise<boolean> {
  if (typeof model !== 'string' || !isOurModel(output)) return false;
  return (await isWithin(output, model)) && isWithin(model, output);
}

/** Before any work. A run that was killed just after it saved has left its output, which `resume` accepts. */
export async function checkRunOutput({ options, team }: TrainingCall, reads: Reads): Promise<void> {
  const { output, overwrite, resume, model } = options;
  if (output !== undefined) {
    return lead(team, async () => {
      await refuseOverlap(output, { ...reads, model: (await updatesInPlace(output, model)) || model });
      await checkModelOutput(output, resume && isOurModel(output) ? true : overwrite);
    });
  }
  if (resume) {
    const message = 'Checkpoints are kept beside the output, so "resume" needs "output".';
    throw new AcclimateError('OPTION_INVALID', message);
  }
}

async function findStopped(call: TrainingCall, folder: RunFolder): Promise<Index | undefined> {
  try {
    folder.refuse('log');
    const found = await readIndex(folder.index);
    return found && (hasTrained(found) || found.passes) ? found : undefined;
  } catch (error) {
    if (replaces(call) && isUnusable(error)) return undefined;
    throw error;
  }
}

/**
 * Calls `attempt` with the output claimed. A checkpoint may prove useless only once the data has been read, so if
 * it is to be replaced, and the data can be read again, there is a second attempt.
 */
export async function withCheckpoint<T>(
  call: TrainingCall,
  rereads: boolean,
  attempt: (resuming: Resuming | undefined) => Promise<T>,
): Promise<T> {
  const { team, options } = call;
  if (options.output === undefined) return attempt(undefined);
  async function within(claimed: string): Promise<T> {
    const folder = new RunFolder(await lead(team, () => Promise.resolve(claimed)));
    const stopped = await lead(team, () => findStopped(call, folder));
    try {
      const began = stopped && hasTrained(stopped) ? stopped.identity : undefined;
      return await attempt({ folder, stopped, inherited: inheritedFrom(began, replaces(call)) });
    } catch (error) {
      if (!stopped || !replaces(call) || !isUnusable(error)) throw error;
      if (rereads) return attempt({ folder, stopped: undefined, inherited: {} });
      const message =
        'This checkpoint is of no use, and the data cannot be read a second time. Delete the folder, and run again.';
      throw new AcclimateError(error.code, message, { file: folder.path, cause: error });
    }
  }
  return leads(team) ? withClaim(options.output, within) : within('');
}

/** What is done in the workspace. */
type Course<Made> = (workspace: Workspace, journal: Journal | undefined) => Promise<Made>;

/** `open` is given the source as it reads the data, once that has been read. */
function inWorkspace<Made>(
  job: TrainingJob,
  course: Course<Made>,
  open?: (reading: ModelState) => Promise<Journal>,
): Promise<Made> {
  const { call, source, config, data, given, growth } = job;
  async function within(scope: EngineScope, grown: ModelState): Promise<Made> {
    const resources = await resourcesFor(scope, call, call.team);
    const known = { ...given, original: source.spec.bare ? undefined : source };
    const workspace = await openWorkspace(resources, call, grown, config, data, known);
    return course(workspace, await open?.(workspace.source));
  }
  const reading = withCuts(source, config.cuts);
  return EngineScope.run({ threads: source.threads, signal: call.options.signal }, (scope) =>
    growth
      ? withGrown(scope, reading, growth, seedOf(job), (grown) => within(scope, grown))
      : within(scope, reading),
  );
}

async function identityOf(scope: EngineScope, job: TrainingJob, reading: ModelState, data: string) {
  const { call, source, config, given } = job;
  const { labelMap, ignore, positive } = call.options;
  const identity = await identify(scope, source, reading, config, {
    contents: {
      data,
      labelled: await hashDocuments(given.labelled),
      dev: await hashDocuments(given.dev),
      hints: hashPhrases(given.hints),
      teacher: await hashDocuments(given.taught?.documents),
      ...(given.dev && { rules: hashPhrases(reading.rules?.list) }),
    },
    settings: {
      seed: seedOf(job),
      labelMap,
      labelSet: given.labelSet,
      ...(given.dev && { ignore, positive }),
    },
    ranks: call.team.size,
  });
  await call.team.gather(hashOf([identity.contents, { ...identity.settings, threads: null }]), undefined);
  return { ...identity, given: [...config.given, ...(job.seed === undefined ? [] : ['seed'])] };
}

/** The checkpoint to go on from, if any. */
function goOnFrom(
  job: TrainingJob,
  { folder, stopped }: Resuming,
  now: Index['identity'],
): Index | undefined {
  const { call, config } = job;
  const { resume, overwrite, output = '' } = call.options;
  if (!stopped) {
    if (resume && !overwrite && isOurModel(output))
      emitWarning(
        'The output is there already, and has no checkpoint. This run starts from the beginning, and fails unless it makes the same model.',
      );
    return undefined;
  }
  const seed = seedOf(job);
  const own = { ...config.inherited, ...(job.seed === undefined && seed !== 0 && { seed }) };
  const inherits = Object.keys(own).length > 0 || config.cuts === 1;
  const found = differences(stopped.identity, now);
  // Passes alone are not worth an error.
  if (found.length > 0 && (!hasTrained(stopped) || (replaces(call) && !inherits))) return undefined;
  if (found.length > 0) throw ofAnotherRun(found, folder.path);
  if (!resume || inherits) sayGoingOn('run', own);
  const where = ({ engine, settings }: typeof now) =>
    `${engine}, with ${String(settings.threads)} thread(s),`;
  if (where(stopped.identity) !== where(now)) {
    call.warn(
      `The run began on ${where(stopped.identity)} and was resumed on ${where(now)} so its rounding may differ from an unbroken run's.`,
    );
  }
  return stopped;
}

async function leave(folder: RunFolder, journal: Journal, error: unknown): Promise<void> {
  const code = error instanceof AcclimateError ? error.code : undefined;
  if (code && RECURRING.includes(code)) return folder.clear();
  await journal.saveLast(code === 'ABORTED' || code === 'RANK_FAILED');
  if (journal.isEmpty) await folder.keepOnly([]);
}

export function trainAndSave<Kind extends TaskName | undefined>(job: TrainingJob): Promise<Result<Kind>> {
  const { call, config, given } = job;
  const how = { seed: seedOf(job), quotes: call.options.report !== undefined, validates: true };
  return runAndSave(
    job,
    (workspace, journal) =>
      runMethod(workspace, config, { ...how, original: workspace.known.original, journal }),
    (outcome, placing) => call.finish<Kind>(outcome, given.hints, placing),
  );
}

export async function runAndSave<Made, Saved>(
  job: TrainingJob,
  course: Course<Made>,
  save: (made: Made, placing?: Placing) => Promise<Saved>,
): Promise<Saved> {
  const { call, source, resuming } = job;
  const { team, options } = call;
  const { output, model, resume } = options;
  if (!resuming || output === undefined) return save(await inWorkspace(job, course));
  // An adapter's base is an input too.
  const paths = [...new Set(source.spec.weights.map(({ tensor }) => tensor.file))];
  if (typeof model === 'string' && !(await updatesInPlace(output, model)))
    await refuseOverlap(output, { data: { paths } });
  const { folder } = resuming;
  return EngineScope.run({ threads: source.threads }, async (scope) => {
    const hash = new DocumentsHash();
    let journal: Journal | undefined;
    try {
      const made = await inWorkspace({ ...job, data: hash.through(job.data) }, course, async (reading) => {
        const identity = await identityOf(scope, job, reading, hash.digest());
        const earlier = goOnFrom(job, resuming, identity);
        return (journal = await Journal.open(scope, folder, identity, earlier, leads(team)));
      });
      const result = await save(made, { staging: folder.path, mayRepeat: resume });
      if (leads(team)) await folder.clearAtEnd();
      return result;
    } catch (error) {
      if (journal && leads(team)) await leave(folder, journal, error).catch(() => undefined);
      throw journal?.isEmpty === false ? stoppedAtCheckpoint(error) : error;
    }
  });
}
