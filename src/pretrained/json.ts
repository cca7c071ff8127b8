import type { z } from 'zod';
import { nestsDeeperThan } from '../text/json.js';
import { readRange } from './weights/binary.js';
import { corrupt, tooLarge } from './faults.js';

/** The tokenizer.json of XLM-RoBERTa's 250,000 pieces has under 20 MB. */
const MAX_FILE_BYTES = 2 ** 27;
/** Code that walks a value calls itself for each level, and would run out of stack. */
const MAX_DEPTH = 64;

/** Any of a model's files but its weights. */
export async function readBytes(file: string): Promise<Buffer> {
  const { size } = await readRange(file, 0, 0);
  if (size > MAX_FILE_BYTES) throw tooLarge(file, `This has over ${MAX_FILE_BYTES / 2 ** 20} MiB`);
  return (await readRange(file, 0, size)).bytes;
}

export function parseJson(file: string, bytes: Uint8Array): unknown {
  const json = new TextDecoder().decode(bytes);
  if (nestsDeeperThan(MAX_DEPTH, json)) throw tooLarge(file, `This nests over ${MAX_DEPTH} levels deep`);
  try {
    return JSON.parse(json);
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
