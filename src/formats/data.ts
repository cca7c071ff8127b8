import { isAbsolute, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { statOf } from '../paths.js';
import type { Input } from '../text/document.js';
import { wrongOption } from './faults.js';

/** A path, several paths, or the items themselves. */
export type Data<Item = Input> = string | Files | { paths: string[] } | Iterable<Item> | AsyncIterable<Item>;

/** `file:` URLs, which JSON cannot forge. */
export type Files = URL | readonly URL[];

function pathOf(url: unknown): string {
  if (!(url instanceof URL))
    throw wrongOption('An array holds files or texts, and not both. Make two calls.');
  try {
    return fileURLToPath(url);
  } catch (cause) {
    throw wrongOption('A URL must name a file on this machine. Make it with pathToFileURL().', { cause });
  }
}

/** Undefined where the value names no files. */
export function pathsOf(data: unknown): string[] | undefined {
  if (typeof data === 'string') return [data];
  if (data instanceof URL) return [pathOf(data)];
  if (Array.isArray(data)) return data.some((item) => item instanceof URL) ? data.map(pathOf) : undefined;
  const { paths } = Object(data) as { paths?: string[] };
  return Array.isArray(paths) ? paths : undefined;
}

function isData(value: unknown): boolean {
  if (typeof value === 'string') return value !== '';
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return false;
  if (value instanceof URL || Symbol.iterator in value || Symbol.asyncIterator in value) return true;
  return z.strictObject({ paths: z.array(z.string().min(1)).min(1) }).safeParse(value).success;
}

/** Checks the kind of value only. Items are checked as they are read. */
export const dataOf = <Item>(): z.ZodType<Data<Item>, Data<Item>> =>
  z.custom<Data<Item>>(isData, 'expected a path, { paths }, or an array or (async) iterable');

export const dataSchema = dataOf<Input>();

export const LONGEST_PATH = 1000;

/** The files that a pattern matches, in order. A path that exists, or matches nothing, stays as it is. */
export async function expandPattern(path: string): Promise<string[]> {
  const mayBePattern = /[*?[{]/.test(path) && !/[\n\0]/.test(path) && path.length < LONGEST_PATH;
  if (!mayBePattern || (await statOf(path))) return [path];
  const { glob } = await import('tinyglobby');
  const options = { absolute: isAbsolute(path), expandDirectories: false };
  const files = await glob(path.replaceAll(sep, '/'), options);
  return files.length > 0 ? files.sort() : [path];
}
