// Finished runs, so that a stopped experiment goes on and a repeated one costs nothing.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * The result of `work`, which runs only if the folder has none under this key. A key does not cover the code.
 * @template Result
 * @param {string} folder
 * @param {unknown} key
 * @param {() => Promise<Result>} work
 * @returns {Promise<Result>}
 */
export async function stored(folder, key, work) {
  const file = join(folder, `${createHash('sha256').update(JSON.stringify(key)).digest('hex')}.json`);
  if (!existsSync(file)) {
    const result = await work();
    mkdirSync(folder, { recursive: true });
    writeFileSync(`${file}.partial`, JSON.stringify({ key, result }));
    renameSync(`${file}.partial`, file);
  }
  return JSON.parse(readFileSync(file, 'utf8')).result;
}
