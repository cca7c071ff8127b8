import { z } from 'zod';
import { AcclimateError } from './errors.js';
import type { Control } from './progress.js';

export const controlShape = {
  signal: z
    .custom<AbortSignal>((value) => value instanceof AbortSignal, 'expected an AbortSignal')
    .optional(),
  onProgress: z
    .custom<Control['onProgress']>((value) => typeof value === 'function', 'expected a function')
    .optional(),
};

/** Numbers and short words only: a longer string may be the user's text, which errors never quote. */
function describeGiven(value: unknown): string {
  if (typeof value === 'number' || typeof value === 'boolean') return `; got ${String(value)}`;
  if (typeof value === 'string' && /^[\w.:-]{0,24}$/.test(value)) return `; got "${value}"`;
  return value === undefined ? '; got nothing' : '';
}

/** Checks a call's options. Every mistake reads alike: the name, what is allowed, what was given. */
export function parseOptions<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  noun = 'option',
): z.output<Schema> {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => {
    if (issue.code === 'unrecognized_keys') {
      const listed = issue.path.length === 0 && schema instanceof z.ZodObject;
      const known = listed ? ` The ${noun}s are: ${Object.keys(schema.shape).join(', ')}.` : '';
      return `Unknown ${noun} ${issue.keys.map((key) => `"${key}"`).join(', ')}.${known}`;
    }
    const name = issue.path.length === 0 ? `${noun}s` : `${noun} "${issue.path.join('.')}"`;
    const allowed = issue.message.replace(/^Invalid (input|option): |, received \w+$/g, '');
    return `Wrong ${name}: ${allowed}${describeGiven(issue.input)}.`;
  });
  throw new AcclimateError('OPTION_INVALID', problems.join(' '));
}
