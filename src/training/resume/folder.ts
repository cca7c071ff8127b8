// A checkpoint's files, in the folder that its run has claimed.
import { existsSync } from 'node:fs';
import { open, readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { LOCK_FILE } from '../../claim.js';
import { emitWarning } from '../../errors.js';
import { type FileId, ofAnotherRun } from './format.js';

export class RunFolder {
  /** Of a run that trains. */
  readonly index: string;
  /** Of one that predicts. */
  readonly log: string;
  /** Of a teacher that is a function. They come before the index, and last until the run is given up or done. */
  readonly answers: string;

  constructor(readonly path: string) {
    this.index = join(path, 'run.json');
    this.log = join(path, 'predictions.log');
    this.answers = join(path, 'answers.log');
  }

  readonly fileOf = (id: FileId) => join(this.path, `${id}.bin`);

  /** For a run of the other kind. */
  refuse(kind: 'index' | 'log'): void {
    if (existsSync(this[kind]))
      throw ofAnotherRun([`it was ${kind === 'log' ? 'predicting' : 'training'}`], this.path);
  }

  /** Returns when the file would outlast a power cut. */
  async flush(id: FileId): Promise<void> {
    const handle = await open(this.fileOf(id), 'r+');
    await handle.datasync().finally(() => handle.close());
  }

  /** Deletes all but these files and the answers. The index goes first, so that a kill leaves a whole checkpoint or none. */
  async keepOnly(files: string[]): Promise<void> {
    const kept = new Set([LOCK_FILE, ...[this.answers, ...files].map((file) => basename(file))]);
    for (const name of [basename(this.index), ...(await readdir(this.path))])
      if (!kept.has(name)) await rm(join(this.path, name), { recursive: true, force: true });
  }

  async clear(): Promise<void> {
    await this.keepOnly([]);
    await rm(this.answers, { force: true });
  }

  /** The output is in place, so a failure here is only a warning. */
  clearAtEnd(): Promise<void> {
    return this.clear().catch(() => emitWarning(`${this.path}: This is no longer needed. Delete it.`));
  }
}
