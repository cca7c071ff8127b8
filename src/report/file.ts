import { readFile, realpath, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { AcclimateError, messageOf } from '../errors.js';
import { checkOutput, type OutputRules, writeWhole } from '../output.js';
import { inputPaths, type Invocation } from './commands.js';
import { TITLE } from './html.js';
import type { Subject } from './page.js';

export const NOT_WRITTEN = 'The report was not written, but the model is not affected.';

/** With links resolved, as far as the path exists. */
async function realPathOf(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    const [absent, parent] = [(error as NodeJS.ErrnoException).code === 'ENOENT', dirname(resolve(path))];
    if (!absent || parent === resolve(path)) throw error;
    return join(await realPathOf(parent), basename(resolve(path)));
  }
}

const isWithin = (folder: string, path: string) => join(path, sep).startsWith(join(folder, sep));

/** A run that was killed at its very end has left its page, which resuming replaces. */
async function rulesOf(file: string, { options: { overwrite, resume } }: Invocation): Promise<OutputRules> {
  const resumes =
    resume === true && (await readFile(file, 'utf8').catch(() => '')).includes(`<title>${TITLE}`);
  return { kind: 'file', overwrite: overwrite === true || resumes };
}

/** Fails now if the page could not be written after long work, or would do harm where it is. */
export async function checkReport(file: string, call: Invocation): Promise<void> {
  const wrong = (message: string) => new AcclimateError('OPTION_INVALID', message, { file });
  if (file.endsWith('/') || file.endsWith(sep))
    throw wrong('The report is one file. Name it, as in report.html.');
  const page = await realPathOf(file).catch((error: unknown) => {
    const message = `Could not write the report here (${messageOf(error)}). Check the path.`;
    throw new AcclimateError('WRITE_FAILED', message, { file, cause: error });
  });
  // A fault in any other path is reported by the code that uses it.
  const real = (path: string) => realPathOf(path).catch(() => resolve(path));

  const { output } = call.options;
  const folder = typeof output === 'string' ? await real(output) : undefined;
  if (folder !== undefined && (isWithin(folder, page) || isWithin(page, folder))) {
    throw wrong(
      "The report quotes your text, and a model's folder gets passed on. Put the report beside that folder.",
    );
  }
  for (const input of inputPaths(call.options)) {
    if (isWithin(await real(input), page))
      throw wrong('This is an input, or is in a folder of inputs. Put the report somewhere else.');
  }
  // In a slip such as `--report notes/*.txt --overwrite`, the first file of the corpus is not among the inputs.
  if (!/\.html?$/i.test(page) && (await stat(page).catch(() => undefined))) {
    const message = 'This exists, and a report replaces only an .html file. Choose another name.';
    throw new AcclimateError('OUTPUT_EXISTS', message, { file });
  }
  await checkOutput(file, await rulesOf(file, call));
}

/** Returns a warning if it fails, since the model is worth more than its report. */
export async function writeReport(file: string, subject: Subject): Promise<string[]> {
  try {
    const { pageOf } = await import('./page.js');
    const page = await pageOf(subject);
    await writeWhole(file, await rulesOf(file, subject.call), (path) =>
      writeFile(path, page, { flush: true }),
    );
    return [];
  } catch (error) {
    return [`${NOT_WRITTEN} ${messageOf(error)}`];
  }
}
