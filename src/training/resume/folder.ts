// The private folder beside an output. One run at a time has it, for its checkpoint and to assemble its model.
import { mkdir, open, readdir, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Session } from '../../engine/index.js';
import { AcclimateError } from '../../errors.js';
import { emitWarning } from '../../formats/index.js';
import { hashOf } from '../hash.js';
import { asWriteError, realTarget } from '../../output.js';
import { type FileId, INDEX_FILE } from './format.js';

const LOCK_FILE = 'lock';
/** With what is added, a longer name might not fit in 255 bytes. */
const LONGEST_NAME = 60;

export class RunFolder {
  readonly index: string;

  /** For a rank that only reads it. */
  constructor(readonly path: string) {
    this.index = join(path, INDEX_FILE);
  }

  /** It is this run's until `session` ends. The lock is the engine's, so with no session there is none. */
  static async claim(session: Session | undefined, output: string): Promise<RunFolder> {
    const target = await realTarget(output);
    const name = basename(target);
    const path = join(dirname(target), `.${name.length > LONGEST_NAME ? hashOf(name) : name}.checkpoint`);
    try {
      await mkdir(dirname(path), { recursive: true });
      await mkdir(path, { recursive: true, mode: 0o700 });
      await session?.make('lockFile', { file: join(path, LOCK_FILE) });
    } catch (error) {
      if (!(error instanceof AcclimateError) || error.code !== 'OUTPUT_BUSY') throw asWriteError(error, path);
      const message = 'Another run is making this output. Wait for it, stop it, or choose another output.';
      throw new AcclimateError('OUTPUT_BUSY', message, { file: output });
    }
    return new RunFolder(path);
  }

  readonly fileOf = (id: FileId) => join(this.path, `${id}.bin`);

  /** Returns when the file would outlast a power cut. */
  async flush(id: FileId): Promise<void> {
    const handle = await open(this.fileOf(id), 'r+');
    await handle.datasync().finally(() => handle.close());
  }

  /** Deletes all but the index and these files: what they replace, and what a killed run left half-written. */
  async keepOnly(files: string[]): Promise<void> {
    const kept = new Set([LOCK_FILE, INDEX_FILE, ...files.map((file) => basename(file))]);
    for (const name of await readdir(this.path))
      if (!kept.has(name)) await rm(join(this.path, name), { recursive: true, force: true });
  }

  /** The index goes first, so that a kill leaves a whole checkpoint or none. The lock goes last. */
  async remove(): Promise<void> {
    await rm(this.index, { force: true });
    await this.keepOnly([]);
    await rm(join(this.path, LOCK_FILE), { force: true });
    // The next run may have claimed it already.
    await rmdir(this.path).catch(() => undefined);
  }

  /** The output is in place, so a failure here is only a warning. */
  removeAtEnd(): Promise<void> {
    return this.remove().catch(() => emitWarning(`${this.path}: This is no longer needed. Delete it.`));
  }
}
