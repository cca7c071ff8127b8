// Under mpirun or srun, the ranks that are given one and the same command share its work.
import { isOneOfSeveral } from '../engine/launcher.js';
import { canBeReadTwice } from '../formats/pipes.js';
import { ALONE } from '../team.js';
import type { User } from './user.js';

const SHARED_COMMANDS = ['adapt', 'train', 'predict', 'sweep'];
/** Each rank may have its own. */
const OWN_FLAG = /^--(device|threads|memory|disk)(=|$)/;

function commonPart(words: readonly string[]): string[] {
  const isValue = (index: number) => OWN_FLAG.exec(words[index - 1] ?? '')?.[2] === '';
  return words.filter((word, index) => !OWN_FLAG.test(word) && !isValue(index));
}

/** `words` are the command's, from its name on. */
export async function amongRanks(
  user: User,
  words: readonly string[],
  run: () => Promise<unknown>,
): Promise<void> {
  if (!isOneOfSeveral() || !SHARED_COMMANDS.includes(words[0])) {
    await run();
    return;
  }
  const { isLost, leaveJob, withTeam } = await import('../engine/mpi.js');
  const own = {
    call: JSON.stringify([process.cwd(), commonPart(words)]),
    piped: !(await canBeReadTwice(words)),
  };
  try {
    const apart = await withTeam({ mpi: true, signal: user.signal }, async (team) => {
      user.team = team;
      const all = await team.gather('the command', own);
      if (all.some(({ call }) => call !== own.call)) return true;
      if (all.some(({ piped }) => piped)) {
        user.warn(['Ranks cannot share a pipe, so each works on its own. Give the data as files.']);
        return true;
      }
      await run();
      return false;
    });
    if (!apart) return;
  } finally {
    // Rank 0 may never hear of this failure.
    if (isLost()) user.team = ALONE;
  }
  // Tasks that each have their own files are simply separate runs.
  user.team = ALONE;
  await leaveJob();
  await run();
}
