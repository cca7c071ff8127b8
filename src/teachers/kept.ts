// Where a teacher's answers are kept.
import { rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { hiddenBeside } from '../claim.js';
import { asWriteError, messageOf, type Warn } from '../errors.js';
import { hashOf } from '../training/hash.js';
import { RunFolder } from '../training/resume/folder.js';
import { AnswerLog } from './answer-log.js';

/** They were paid for, so they outlive the run. */
export async function endpointLog(output: string | undefined, name: string, warn: Warn): Promise<AnswerLog> {
  if (output !== undefined) return AnswerLog.open(await hiddenBeside(output, 'answers'));
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  return AnswerLog.open(join(cache, 'acclimate', 'answers', hashOf(name))).catch((error: unknown) => {
    warn(`The teacher's answers are not kept. ${messageOf(error)}`);
    return AnswerLog.open(undefined);
  });
}

/** Nothing tells one function from another, so its answers are a part of the run's checkpoint, and end with it. */
export async function functionLog(output: string | undefined, afresh: boolean): Promise<AnswerLog> {
  if (output === undefined) return AnswerLog.open(undefined);
  const { answers } = new RunFolder(await hiddenBeside(output));
  if (afresh)
    await rm(answers, { force: true }).catch((error: unknown) => {
      throw asWriteError(error, answers);
    });
  return AnswerLog.open(answers);
}
