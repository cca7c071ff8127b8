// The course that adapt and train share: claim the output, train with checkpoints, save, and clear up.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MANIFEST_FILE, type Task } from '../checkpoint/index.js';
import { Session } from '../engine/index.js';
import { AcclimateError, type ErrorCode } from '../errors.js';
import { emitWarning } from '../formats/index.js';
import { DocumentsHash, hashDocuments, hashOf, hashPhrases } from '../training/hash.js';
import { checkModelOutput } from '../model/save.js';
import type { ModelState } from '../model/state.js';
import { RunFolder } from '../training/resume/folder.js';
import { stoppedAtCheckpoint } from '../training/resume/format.js';
import { identify } from '../training/resume/identity.js';
import { Journal } from '../training/resume/journal.js';
import { lead, leads } from '../team.js';
import type { Document } from '../text/document.js';
import { type Outcome, runRecipe } from '../training/experiment.js';
import type { Recipe } from '../training/recipe.js';
import type { Call, Result } from './common.js';
import { type Given, homeFor, setUp } from './set-up.js';

interface Job {
  call: Call;
  resume: boolean | undefined;
  source: ModelState;
  recipe: Recipe;
  seed: number;
  data: AsyncIterable<Document> | Iterable<Document>;
  given: Given;
  /** Lends `work` the source, with whatever the gold needs added to it. */
  grow: (session: Session, work: (grown: ModelState) => Promise<Outcome>) => Promise<Outcome>;
}

/** A resumed run would only meet these again. */
const RECURRING: ErrorCode[] = ['NOT_FINITE', 'NOTHING_TO_LEARN'];

/** Before any work. A run that was killed just after it saved has left its output, which resuming accepts. */
export async function checkRunOutput({ options, team }: Call, resume: boolean | undefined): Promise<void> {
  const { output, overwrite } = options;
  if (output !== undefined) {
    const isOwn = resume && existsSync(join(output, MANIFEST_FILE));
    return lead(team, () => checkModelOutput(output, isOwn ? true : overwrite));
  }
  if (resume) {
    const message = 'Checkpoints are kept beside the output, so "resume" needs "output".';
    throw new AcclimateError('OPTION_INVALID', message);
  }
}

/** `open` is given the source as it reads the data, once that has been read. */
function train(
  { call, source, recipe, seed, data, given, grow }: Job,
  open?: (reading: ModelState) => Promise<Journal>,
): Promise<Outcome> {
  return Session.run({ threads: source.threads, signal: call.options.signal }, (session) =>
    grow(session, async (grown) => {
      const setup = await setUp(await homeFor(session, call, call.team), call, grown, recipe, data, given);
      const journal = await open?.(setup.target.source);
      return runRecipe(
        { ...setup, journal, original: source.checkpoint.bare ? undefined : source },
        recipe,
        seed,
      );
    }),
  );
}

async function openJournal(session: Session, folder: RunFolder, job: Job, reading: ModelState, data: string) {
  const { call, resume = false, source, recipe, seed, given } = job;
  const { team } = call;
  const { labelMap, ignore, positive, output = '', overwrite } = call.options;
  const identity = await identify(session, source, reading, recipe, {
    contents: {
      data,
      labelled: await hashDocuments(given.labelled),
      dev: await hashDocuments(given.dev),
      hints: hashPhrases(given.hints),
      ...(given.dev && { rules: hashPhrases(reading.rules?.list) }),
    },
    settings: { seed, labelMap, ...(given.dev && { ignore, positive }) },
    ranks: team.size,
  });
  await team.gather(hashOf([identity.contents, { ...identity.settings, threads: null }]), undefined);
  const journal = await Journal.open(session, folder, identity, { resume, warn: call.warn, team });
  if (resume && !overwrite && journal.isEmpty && existsSync(join(output, MANIFEST_FILE))) {
    emitWarning(
      'The output is there already, and has no checkpoint. This run starts from the beginning, and fails unless it makes the same model.',
    );
  }
  return journal;
}

async function leave(folder: RunFolder, journal: Journal | undefined, error: unknown): Promise<void> {
  const code = error instanceof AcclimateError ? error.code : undefined;
  if (journal && !journal.isForeign && code && RECURRING.includes(code)) return folder.remove();
  await journal?.saveLast(code === 'ABORTED' || code === 'RANK_FAILED');
  if (journal ? journal.isEmpty : !existsSync(folder.index)) await folder.remove();
}

export async function trainAndSave<Kind extends Task | undefined>(job: Job): Promise<Result<Kind>> {
  const { call, source, resume, given } = job;
  const { output } = call.options;
  if (output === undefined) return call.finish<Kind>(await train(job), given.hints);
  return Session.run({ threads: source.threads }, async (session) => {
    const writes = leads(call.team);
    const folder = new RunFolder(
      await lead(call.team, async () => (await RunFolder.claim(session, output)).path),
    );
    const hash = new DocumentsHash();
    let journal: Journal | undefined;
    try {
      const outcome = await train(
        { ...job, data: hash.through(job.data) },
        async (reading) => (journal = await openJournal(session, folder, job, reading, hash.digest())),
      );
      const result = await call.finish<Kind>(outcome, given.hints, {
        staging: folder.path,
        mayRepeat: resume,
      });
      if (writes) await folder.removeAtEnd();
      return result;
    } catch (error) {
      if (writes) await leave(folder, journal, error).catch(() => undefined);
      throw journal?.isEmpty === false ? stoppedAtCheckpoint(error) : error;
    }
  });
}
