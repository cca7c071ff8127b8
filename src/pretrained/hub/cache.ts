import { randomUUID } from 'node:crypto';
import { copyFile, mkdir, readdir, readFile, rename, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { AcclimateError, messageOf } from '../../errors.js';
import { existingFile, kindOf } from '../files.js';
import type { HubSettings } from './settings.js';

const ABANDONED_AFTER = 60 * 60 * 1000;
const TEMPORARY = /\.[0-9a-f-]{36}\.incomplete$/;

/** Whether a value from a server or a ref can serve as a file's name. */
export const isPlainName = (value: string) => /^\w[\w-]{0,127}$/.test(value);

const temporaryFor = (file: string) => `${file}.${randomUUID()}.incomplete`;

/** Has `write` make a file under a name of its own, then renames it: two writers never meet, so none locks. */
async function place(file: string, write: (temporary: string) => Promise<void>): Promise<void> {
  const temporary = temporaryFor(file);
  try {
    await mkdir(dirname(file), { recursive: true });
    await write(temporary);
    await rename(temporary, file);
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => undefined);
    if (error instanceof AcclimateError || (error as NodeJS.ErrnoException).syscall === undefined)
      throw error;
    const message = `Could not write to the model cache (${messageOf(error)}). Free some space, or set HF_HUB_CACHE.`;
    throw new AcclimateError('WRITE_FAILED', message, { file, cause: error });
  }
}

/** One repository's folder in the cache, laid out as huggingface_hub does it. */
export class RepositoryCache {
  private readonly root: string;
  private readonly links: boolean;

  constructor({ cache, links }: HubSettings, name: string) {
    this.links = links;
    this.root = join(cache, `models--${name.replace('/', '--')}`);
  }

  /** The commit that a revision last stood for, if any of its files are here. */
  async commitOf(revision: string): Promise<string | undefined> {
    const commit = (await readFile(join(this.root, 'refs', revision), 'utf8').catch(() => revision)).trim();
    return isPlainName(commit) && (await kindOf(join(this.root, 'snapshots', commit))) ? commit : undefined;
  }

  file(commit: string, name: string): Promise<string | undefined> {
    return existingFile(join(this.root, 'snapshots', commit, name));
  }

  list(commit: string): Promise<string[]> {
    return readdir(join(this.root, 'snapshots', commit)).catch(() => []);
  }

  async isKnownAbsent(commit: string, name: string): Promise<boolean> {
    return (await kindOf(join(this.root, '.no_exist', commit, name))) !== undefined;
  }

  noteAbsent(commit: string, name: string): Promise<void> {
    return this.note(join('.no_exist', commit, name), '');
  }

  async noteCommit(revision: string, commit: string): Promise<void> {
    if (revision !== commit) await this.note(join('refs', revision), commit);
  }

  /** Adds a file to a snapshot. `download` is not called if another snapshot has the same content. */
  async add(
    commit: string,
    name: string,
    { etag, size }: { etag: string; size: number | undefined },
    download: (temporary: string) => Promise<void>,
  ): Promise<string> {
    const blob = join(this.root, 'blobs', etag);
    const file = join(this.root, 'snapshots', commit, name);
    // Windows allows links only to some users. Without them, a new file is kept in its snapshot alone.
    const link = async (path: string) =>
      this.links &&
      symlink(relative(dirname(file), blob), path).then(
        () => true,
        () => false,
      );
    const found = await stat(blob).catch(() => undefined);
    if (found && found.size === size) {
      await place(file, async (temporary) => {
        if (!(await link(temporary))) await copyFile(blob, temporary);
      });
    } else {
      await this.removeAbandoned();
      const downloaded = temporaryFor(blob);
      await place(downloaded, download);
      await place(file, async (temporary) => rename(downloaded, (await link(temporary)) ? blob : temporary));
    }
    return file;
  }

  /** Notes only save requests, so a read-only cache does without them. */
  private async note(path: string, text: string): Promise<void> {
    await place(join(this.root, path), (temporary) => writeFile(temporary, text)).catch(() => undefined);
  }

  /** A killed process leaves its partial download behind. */
  private async removeAbandoned(): Promise<void> {
    const blobs = join(this.root, 'blobs');
    for (const name of await readdir(blobs).catch(() => [])) {
      const found = TEMPORARY.test(name) ? await stat(join(blobs, name)).catch(() => undefined) : undefined;
      if (found && Date.now() - found.mtimeMs > ABANDONED_AFTER)
        await rm(join(blobs, name)).catch(() => undefined);
    }
  }
}
