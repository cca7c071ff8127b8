// The private folder beside an output. One run at a time has it, to assemble the output and to keep a checkpoint.
import { createHash } from 'node:crypto';
import { type FileHandle, mkdir, open, readdir, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { AcclimateError, asWriteError } from './errors.js';
import { realDestination, statOf } from './paths.js';

export const LOCK_FILE = 'lock';
/** In the name of whatever is not yet whole. */
export const PARTIAL = '.partial';
/** With what is added, a longer name might not fit in 255 bytes. */
const LONGEST_NAME = 60;
/** What cluster file systems with no locks answer. A run there goes without. */
const NO_LOCKS = /^(ENOLCK|ENOSYS|ENOTSUP|EINVAL|Unknown system error)/;

export async function hiddenBeside(output: string, ending = 'checkpoint'): Promise<string> {
  const target = await realDestination(output);
  const name = basename(target);
  const short = createHash('sha256').update(JSON.stringify(name)).digest('hex').slice(0, 32);
  return join(dirname(target), `.${name.length > LONGEST_NAME ? short : name}.${ending}`);
}

/** The system lets go of it when the process ends, however it ends. Undefined if another holds it. */
async function lock(file: string): Promise<FileHandle | undefined> {
  const { tryLock } = await import('fs-native-extensions');
  const handle = await open(file, 'a', 0o600);
  let held = true;
  try {
    held = tryLock(handle.fd);
  } catch (error) {
    held = NO_LOCKS.test((error as NodeJS.ErrnoException).code ?? '');
  }
  // A holder may have deleted the file since it was opened.
  if (held && (await handle.stat({ bigint: true })).ino === (await statOf(file))?.ino) return handle;
  await handle.close();
  return undefined;
}

/** Deletes what was left half-written, by this run or by a killed one. Gives the names of the rest. */
async function sweepUp(folder: string): Promise<string[]> {
  const names = await readdir(folder);
  for (const name of names.filter((each) => each.includes(PARTIAL)))
    await rm(join(folder, name), { recursive: true, force: true });
  return names.filter((name) => !name.includes(PARTIAL) && name !== LOCK_FILE);
}

async function take(output: string): Promise<{ folder: string; handle: FileHandle | undefined }> {
  const folder = await hiddenBeside(output);
  await mkdir(dirname(folder), { recursive: true });
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return { folder, handle: await lock(join(folder, LOCK_FILE)) };
}

/** Lends `work` the folder, which stays afterwards only if a checkpoint is left in it. */
export async function withClaim<T>(output: string, work: (folder: string) => Promise<T>): Promise<T> {
  const { folder, handle } = await take(output).catch((error: unknown) => {
    throw asWriteError(error, output);
  });
  if (!handle) {
    const message = 'Another run is making this output. Wait for it, stop it, or choose another output.';
    throw new AcclimateError('OUTPUT_BUSY', message, { file: output });
  }
  try {
    await sweepUp(folder).catch(() => undefined);
    return await work(folder);
  } finally {
    const left = await sweepUp(folder).catch(() => undefined);
    if (left?.length === 0) await rm(join(folder, LOCK_FILE)).catch(() => undefined);
    await handle.close();
    // This fails where the folder is still needed, or the next run has claimed it already.
    await rmdir(folder).catch(() => undefined);
  }
}
