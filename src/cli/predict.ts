import { stat } from 'node:fs/promises';
import type { Command } from 'commander';
import type { Document } from '../text/document.js';
import { decoderFlag, type DisplayFlags, inputFlags, loadFlags, MODEL_HELP, quietFlag } from './flags.js';
import { optionsOf, type SettingFlags, settingFlags } from './options.js';
import type { Session } from './session.js';
import { showOnTerminal } from './terminal.js';

type PredictFlags = SettingFlags & DisplayFlags;

/** A pipe can be read only once. A missing path is left for the reader to report. */
async function canBeReadTwice(paths: string[]): Promise<boolean> {
  const found = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  return !paths.includes('-') && found.every((entry) => !entry || entry.isFile() || entry.isDirectory());
}

async function countCharacters(documents: AsyncIterable<Document>): Promise<number> {
  let total = 0;
  for await (const { text } of documents) total += text.length;
  return total;
}

async function run(
  session: Session,
  name: string,
  paths: string[],
  { quiet, ...flags }: PredictFlags,
): Promise<void> {
  const { checkPredictionOutput, formatPredictions, readDocuments, readOptionsOf, writePredictions } =
    await import('../formats/index.js');
  const { withAnyModel } = await import('../model/load.js');
  const { predictDocuments, withRules } = await import('../model/predict.js');
  const { parsePredictOptions } = await import('./predict-options.js');
  const { output, overwrite, format, decoder, ...loading } = parsePredictOptions(await optionsOf(flags));
  const writing = { format, output, overwrite };
  const reading = { ...readOptionsOf(loading), ignoreLabels: true, signal: session.signal };
  const control = session.control(quiet);

  await checkPredictionOutput(writing);
  // This pass gives the bar its total, and finds bad input before any work. The next one gives the warnings.
  const total = (await canBeReadTwice(paths))
    ? await countCharacters(readDocuments({ paths }, { ...reading, onWarning: () => undefined }))
    : undefined;

  await withAnyModel(name, { ...loading, ...control }, async (state) => {
    await checkPredictionOutput(writing, state.checkpoint.task);
    async function* rows() {
      const documents = readDocuments({ paths }, reading);
      for await (const row of predictDocuments(state, documents, { decoder, total, ...control }))
        yield withRules(row, state.rules);
    }
    if (output === undefined && process.stdout.isTTY)
      await showOnTerminal(session, formatPredictions(rows(), format));
    else await writePredictions(rows(), writing);
  });
}

export function addPredict(program: Command, session: Session): void {
  const command = program
    .command('predict')
    .description("write a model's spans or labels for some text")
    .argument('<model>', MODEL_HELP)
    .argument('<data...>', 'files or folders of text')
    .option('-o, --output <path>', 'a file, or a folder for brat and anafora (default: standard output)')
    .option('--overwrite', 'replace an earlier output')
    .option(
      '--format <name>',
      'jsonl or csv; for taggers conll, brat or anafora; for classifiers tsv (default: by -o, else jsonl)',
    )
    .action((name: string, paths: string[], flags: PredictFlags) => run(session, name, paths, flags));
  for (const flag of [decoderFlag(), ...inputFlags(), ...loadFlags(), ...settingFlags(), quietFlag()])
    command.addOption(flag);
}
