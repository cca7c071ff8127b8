import { stat } from 'node:fs/promises';

/** A pipe can be read only once. A missing path is left for the reader to report. */
export async function canBeReadTwice(paths: readonly string[]): Promise<boolean> {
  const found = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  return !paths.includes('-') && found.every((entry) => !entry || entry.isFile() || entry.isDirectory());
}
