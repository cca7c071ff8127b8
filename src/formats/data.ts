import { z } from 'zod';
import type { Input } from '../text/document.js';

/** A path, several paths, or the items themselves. */
export type Data<Item = Input> = string | { paths: string[] } | Iterable<Item> | AsyncIterable<Item>;

function isData(value: unknown): boolean {
  if (typeof value === 'string') return value !== '';
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return false;
  if (Symbol.iterator in value || Symbol.asyncIterator in value) return true;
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
  if (typeof data === 'string') return { paths: [data] };
  return Symbol.iterator in data || Symbol.asyncIterator in data ? { items: data } : data;
}
