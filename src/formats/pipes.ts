import { statOf } from '../paths.js';
import { type Data, pathsOf } from './data.js';

/** A pipe or an iterator can be read only once. A missing path is left for the reader to report. */
export async function canBeReadTwice(data: Data): Promise<boolean> {
  const paths = pathsOf(data);
  if (!paths) return Array.isArray(data);
  const found = await Promise.all(paths.map(statOf));
  return !paths.includes('-') && found.every((entry) => !entry || entry.isFile() || entry.isDirectory());
}
