// Where a path really leads.
import { readlink, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';

export const statOf = (path: string) => stat(path, { bigint: true }).catch(() => undefined);

/** With links followed, also to what does not exist yet. */
export async function realDestination(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    const absolute = resolve(path);
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || dirname(absolute) === absolute) throw error;
    const parent = await realDestination(dirname(absolute));
    const link = await readlink(absolute).catch(() => undefined);
    return link === undefined ? join(parent, basename(absolute)) : realDestination(resolve(parent, link));
  }
}

/** Whether `path` is `outer` or lies in it. By identity, since one file may have several names. */
export async function isWithin(outer: string, path: string): Promise<boolean> {
  const real = (given: string) => realDestination(given).catch(() => resolve(given));
  const [name, found] = [await real(outer), await statOf(outer)];
  for (let at = await real(path); ; at = dirname(at)) {
    const own = found?.ino ? await statOf(at) : undefined;
    if (at === name || (own && own.ino === found?.ino && own.dev === found.dev)) return true;
    if (at === dirname(at)) return false;
  }
}
