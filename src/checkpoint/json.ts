import { readFile } from 'node:fs/promises';
import type { z } from 'zod';
import { corrupt, unreadable } from './faults.js';

export function readBytes(file: string): Promise<Buffer> {
  return readFile(file).catch((error: unknown) => {
    throw unreadable(file, error);
  });
}

export function parseJson(file: string, bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw corrupt(file, 'This is not valid JSON; it may be cut off.', error);
  }
}

/** A model's files are read once, so compiling a schema would cost more than it saves. */
export function checked<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
  value: unknown,
): z.output<Schema> {
  const result = schema.safeParse(value, { jitless: true });
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0];
  throw corrupt(file, `${path.length === 0 ? 'The content' : `"${path.join('.')}"`} is wrong (${message}).`);
}

export async function readJson<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
): Promise<z.output<Schema>> {
  return checked(file, schema, parseJson(file, await readBytes(file)));
}

export function formatJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
