// A call that all ranks of an MPI job make together. They all succeed, or all fail with the same error.
import { cpus, hostname } from 'node:os';
import { deserialize, serialize } from 'node:v8';
import { z } from 'zod';
import { AcclimateError, type ErrorCode, messageOf } from '../errors.js';
import { ALONE, isEcho, type Team } from '../team.js';
import { loadAddon } from './addon.js';
import type { Handle } from './commands.js';
import { describeEngine, type Device, usableGpus } from './device.js';
import { isOneOfSeveral } from './launcher.js';
import { EngineScope } from './scope.js';

/** A rank that has failed waits so long for the others to hear of it. Then it leaves them to the launcher. */
const PATIENCE_MILLISECONDS = 5000;

/** `lost`: a rank did not answer, so nothing more can be exchanged. */
let standing: 'outside' | 'between calls' | 'in a call' | 'after a failure' | 'lost' = 'outside';

export class MpiTeam implements Team {
  size = 1;
  /** Among the ranks on this machine. */
  local = { rank: 0, size: 1 };

  private constructor(
    private readonly scope: EngineScope,
    readonly handle: Handle<'team'>,
    readonly rank: number,
  ) {}

  static async join(scope: EngineScope): Promise<MpiTeam> {
    const team = await scope.make('joinTeam', {});
    const joined = new MpiTeam(scope, team, await scope.call('rankOf', { team }));
    const hosts = await joined.gather('hosts', hostname());
    const here = (some: string[]) => some.filter((host) => host === hostname()).length;
    joined.size = hosts.length;
    joined.local = { rank: here(hosts.slice(0, joined.rank)), size: here(hosts) };
    return joined;
  }

  async gather<T>(topic: string, own: T, scope = this.scope): Promise<T[]> {
    const parts = await scope.call('gather', { team: this.handle, bytes: serialize([topic, own]) });
    const all = parts.map((bytes) => deserialize(bytes) as [string, T]);
    const other = all.findIndex(([theirs]) => theirs !== all[0][0]);
    if (other < 0) return all.map(([, value]) => value);
    throw new AcclimateError(
      'RANK_FAILED',
      `Ranks 0 and ${other} went different ways. Give each the same call, model and data, as from a shared file system.`,
    );
  }
}

export const handleOf = (team: Team) => (team instanceof MpiTeam ? team.handle : undefined);
export const localSizeOf = (team: Team) => (team instanceof MpiTeam ? team.local.size : 1);

interface Placement {
  threads?: number | undefined;
  device?: Device | undefined;
}

/** The ranks on a machine share out its cores and its GPUs, unless the call says otherwise. */
export async function placeOn(team: Team, { threads, device = 'auto' }: Placement): Promise<Placement> {
  if (!(team instanceof MpiTeam)) return {};
  const { cuda, threads: bound } = await describeEngine();
  const gpus = device === 'auto' || device === 'cuda' ? usableGpus(cuda) : [];
  return {
    threads: threads ?? Math.max(1, Math.min(bound, Math.floor(cpus().length / team.local.size))),
    device: gpus.length > 0 ? gpus[team.local.rank % gpus.length] : device,
  };
}

export const isLost = () => standing === 'lost';

/** Tells every rank how the call ended here. Gives the failure of the first that did not merely hear of one. */
async function compareEnds(team: MpiTeam, own: { error: unknown } | undefined) {
  const told = own && {
    code: own.error instanceof AcclimateError ? own.error.code : ('RANK_FAILED' as ErrorCode),
    message: `On rank ${team.rank} (${hostname()}): ${messageOf(own.error)}`,
    echo: isEcho(own.error),
  };
  const signal = own && AbortSignal.timeout(PATIENCE_MILLISECONDS);
  const ends = await EngineScope.run({ signal }, async (scope) => {
    await scope.call('stopTeam', { team: team.handle });
    return team.gather('the end', told, scope);
  });
  const failures = ends.filter((end) => end !== undefined);
  const first = failures.find(({ echo }) => !echo) ?? failures.at(0);
  return first && !(told && first.echo) ? new AcclimateError(first.code, first.message) : undefined;
}

async function together<T>(team: MpiTeam, work: (team: Team) => Promise<T>): Promise<T> {
  const end = await work(team).then(
    (value) => ({ value }),
    (error: unknown) => ({ error }),
  );
  const own = 'error' in end ? end : undefined;
  const theirs = await compareEnds(team, own).catch((error: unknown) => {
    standing = 'lost';
    throw own ? own.error : error;
  });
  standing = (own ?? theirs) ? 'after a failure' : 'between calls';
  if (theirs && (!own || isEcho(own.error))) throw theirs;
  if ('error' in end) throw end.error;
  return end.value;
}

/** Ends this process's part in the job. In order, it waits for the others to end theirs. */
export async function leaveJob(): Promise<void> {
  (await loadAddon()).leaveJob(true);
}

export interface TeamOptions {
  /** A team stands for a call that is under way, of which this is a part. */
  mpi?: boolean | Team | undefined;
  signal?: AbortSignal | undefined;
}

export const mpiShape = {
  mpi: z
    .custom<boolean | Team>(
      (mpi) => typeof mpi === 'boolean' || mpi instanceof MpiTeam,
      'expected true or false',
    )
    .optional(),
};

export async function withTeam<T>(
  { mpi, signal }: TeamOptions,
  work: (team: Team) => Promise<T>,
): Promise<T> {
  if (typeof mpi === 'object') return work(mpi);
  if (!mpi || !isOneOfSeveral()) return work(ALONE);
  const addon = await loadAddon();
  if (standing === 'in a call')
    throw new AcclimateError('OPTION_INVALID', 'Calls with "mpi" go one at a time. Await the earlier one.');
  if (standing === 'lost')
    throw new AcclimateError(
      'RANK_FAILED',
      'A rank stopped answering in an earlier call. Start the job again.',
    );
  if (standing === 'outside') {
    // NCCL then takes its buffers as it connects, and not in the first step, when memory is fullest.
    process.env.NCCL_RUNTIME_CONNECT ??= '0';
    // A program that fails on its own must not wait for the other ranks, which wait for it.
    const inOrder = (status: number) =>
      standing === 'after a failure' || (standing === 'between calls' && status === 0);
    process.on('exit', (status) => addon.leaveJob(inOrder(status)));
  }
  standing = 'in a call';
  return EngineScope.run({ signal }, async (scope) => {
    const team = await MpiTeam.join(scope).catch((error: unknown) => {
      standing = 'lost';
      throw error;
    });
    return together(team, work);
  });
}
