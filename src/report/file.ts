import { readFile, stat, writeFile } from 'node:fs/promises';
import { sep } from 'node:path';
import { AcclimateError, asWriteError, messageOf } from '../errors.js';
import { refuseOverlap } from '../formats/overlap.js';
import { checkOutput, type OutputRules, writeWhole } from '../output.js';
import { isWithin, realDestination } from '../paths.js';
import type { Invocation } from './commands.js';
import { TITLE } from './html.js';
import type { Subject } from './page.js';

export const NOT_WRITTEN = 'The report was not written, but the model is not affected.';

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
  const page = await realDestination(file).catch((error: unknown) => {
    throw asWriteError(error, file);
  });
  const { output, model } = call.options;
  const clashes = async (folder: unknown) =>
    typeof folder === 'string' && ((await isWithin(folder, page)) || (await isWithin(page, folder)));
  if ((await clashes(output)) || (await clashes(model))) {
    throw wrong(
      "The report quotes your text, and a model's folder gets passed on. Put the report beside that folder.",
    );
  }
  await refuseOverlap(file, call.options);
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
