import { readFile } from 'node:fs/promises';
import { AcclimateError, messageOf } from '../errors.js';

/** Reads the JSON object that --config names. */
export async function readConfig(file: string): Promise<Record<string, unknown>> {
  const wrong = (message: string, cause?: unknown) =>
    new AcclimateError('OPTION_INVALID', message, { file, cause });
  const bytes = await readFile(file).catch((error: unknown) => {
    throw wrong(`Could not read this file (${messageOf(error)}). Check the path given to --config.`, error);
  });
  const expected = `--config takes a JSON object of options, such as { "threads": 2 }.`;
  let config: unknown;
  try {
    // TextDecoder drops the byte order mark that some editors write.
    config = JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    // The parser's message quotes the file, which may be the user's text, given by mistake.
    throw wrong(`This is not valid JSON. ${expected}`, error);
  }
  if (typeof config !== 'object' || config === null || Array.isArray(config)) throw wrong(expected);
  return config as Record<string, unknown>;
}
