import { stat } from 'node:fs/promises';
import type { Command } from 'commander';
import type { OutputFormat, PredictedRow } from '../formats/index.js';
import type { Document } from '../text/document.js';
import {
  decoderFlag,
  type DecoderFlags,
  type DisplayFlags,
  inputFormatFlag,
  type InputFlags,
  loadFlags,
  type LoadFlags,
  MODEL_HELP,
  quietFlag,
} from './flags.js';
import type { Session } from './session.js';

interface PredictFlags extends LoadFlags, InputFlags, DecoderFlags, Pick<DisplayFlags, 'quiet'> {
  output?: string;
  overwrite?: boolean;
  format: OutputFormat;
}

/** A pipe can be read only once. A missing path is left for the reader to report. */
async function canBeReadTwice(paths: string[]): Promise<boolean> {
  const found = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  return found.every((entry) => !entry || entry.isFile() || entry.isDirectory());
}

async function countCharacters(documents: AsyncIterable<Document>): Promise<number> {
  let total = 0;
  for await (const { text } of documents) total += text.length;
  return total;
}

/** The same lines as in a file, but clear of the progress bar and with no raw control characters. */
async function showOnTerminal(session: Session, rows: AsyncIterable<PredictedRow>, format: OutputFormat) {
  const { formatJsonl } = await import('../formats/jsonl.js');
  const lineOf = ({ document, prediction }: PredictedRow) =>
    format === 'tsv' && 'label' in prediction ? prediction.label : formatJsonl(document, prediction);
  for await (const row of rows) await session.print(row, false, lineOf);
}

async function run(session: Session, name: string, paths: string[], flags: PredictFlags): Promise<void> {
  const { output, overwrite, format, inputFormat, decoder, quiet, ...loading } = flags;
  const { checkPredictionOutput, readDocuments, writePredictions } = await import('../formats/index.js');
  const { load } = await import('../index.js');
  const { predictDocuments } = await import('../model/predict.js');
  const writing = { format, output, overwrite };
  const reading = { format: inputFormat, ignoreLabels: true, signal: session.signal };

  await checkPredictionOutput(writing);
  // This pass gives the bar its total, and finds bad input before any work. The next one gives the warnings.
  const total = (await canBeReadTwice(paths))
    ? await countCharacters(readDocuments({ paths }, { ...reading, onWarning: () => undefined }))
    : undefined;

  const model = await load(name, { ...loading, ...session.control(quiet) });
  try {
    await checkPredictionOutput(writing, model.kind === 'tagger' ? 'tagging' : 'classification');
    const control = session.control(quiet);
    const rows = predictDocuments(model, readDocuments({ paths }, reading), { decoder, total, ...control });
    if (output === undefined && process.stdout.isTTY) await showOnTerminal(session, rows, format);
    else await writePredictions(rows, writing);
  } finally {
    await model.dispose();
  }
}

export function addPredict(program: Command, session: Session): void {
  const command = program
    .command('predict')
    .description("write a model's spans or labels for some text")
    .argument('<model>', MODEL_HELP)
    .argument('<data...>', 'files or folders of text')
    .option('-o, --output <path>', 'a file, or a folder for anafora (default: standard output)')
    .option('--overwrite', 'replace an earlier output')
    .option('--format <name>', 'jsonl, anafora (taggers) or tsv (classifiers)', 'jsonl')
    .action((name: string, paths: string[], flags: PredictFlags) => run(session, name, paths, flags));
  for (const flag of [decoderFlag(), inputFormatFlag(), ...loadFlags(), quietFlag()]) command.addOption(flag);
}
