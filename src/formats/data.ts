import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import type { Input } from '../text/document.js';

/** A path, several paths, or the items themselves. */
export type Data<Item = Input> = string | Files | { paths: string[] } | Iterable<Item> | AsyncIterable<Item>;

/** `file:` URLs, which JSON cannot forge. */
export type Files = URL | readonly URL[];

function pathOf(url: URL): string {
  try {
    return fileURLToPath(url);
  } catch (error) {
    const message = 'A URL must name a file on this machine. Make it with pathToFileURL().';
    throw new AcclimateError('OPTION_INVALID', message, { cause: error });
  }
}

/** Undefined where the value names no files. */
export function pathsOf(data: unknown): string[] | undefined {
  if (typeof data === 'string') return [data];
  if (data instanceof URL) return [pathOf(data)];
  if (Array.isArray(data)) {
    if (!data.some((item) => item instanceof URL)) return undefined;
    if (data.every((item) => item instanceof URL)) return data.map(pathOf);
    throw new AcclimateError(
      'OPTION_INVALID',
      'An array holds files or texts, and not both. Make two calls.',
    );
  }
  const listed = typeof data === 'object' && data !== null && 'paths' in data;
  return listed && Array.isArray(data.paths) ? (data.paths as string[]) : undefined;
}

function isData(value: unknown): boolean {
  if (typeof value === 'string') return value !== '';
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return false;
  if (value instanceof URL || Symbol.iterator in value || Symbol.asyncIterator in value) return true;
  return z.strictObject({ paths: z.array(z.string().min(1)).min(1) }).safeParse(value).success;
}

/** Checks the kind of value only. Items are checked as they are read. */
export function dataOf<Item>(): z.ZodType<Data<Item>, Data<Item>> {
  return z.custom<Data<Item>>(isData, 'expected a path, { paths }, or an array or (async) iterable');
}

export const dataSchema = dataOf<Input>();

export function splitData<Item>(
  data: Data<Item>,
): { paths: string[] } | { items: Iterable<Item> | AsyncIterable<Item> } {
  const paths = pathsOf(data);
  return paths ? { paths } : { items: data as Iterable<Item> | AsyncIterable<Item> };
}
