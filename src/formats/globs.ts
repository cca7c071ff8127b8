import { stat } from 'node:fs/promises';
import { isAbsolute, sep } from 'node:path';

const LONGEST_PATTERN = 1000;

/** The files that a pattern matches, in order. A path that exists, or matches nothing, stays as it is. */
export async function expandPattern(path: string): Promise<string[]> {
  const mayBePattern = /[*?[{]/.test(path) && !/[\n\0]/.test(path) && path.length < LONGEST_PATTERN;
  if (!mayBePattern || (await stat(path).catch(() => undefined))) return [path];
  const { glob } = await import('tinyglobby');
  const files = await glob(path.replaceAll(sep, '/'), {
    absolute: isAbsolute(path),
    expandDirectories: false,
  });
  return files.length > 0 ? files.sort() : [path];
}
