import type { Command } from 'commander';
import {
  decoderFlag,
  type DisplayFlags,
  inputFlags,
  loadFlags,
  minScoreFlag,
  MODEL_HELP,
  quietFlag,
  resumeFlag,
} from './flags.js';
import { optionsOf, type SettingFlags, settingFlags } from './options.js';
import { showOnTerminal } from './terminal.js';
import type { User } from './user.js';

type PredictFlags = SettingFlags & DisplayFlags;

async function run(
  user: User,
  name: string,
  paths: string[],
  { quiet, ...flags }: PredictFlags,
): Promise<void> {
  const { formatPredictions, writePredictions } = await import('../formats/index.js');
  const { predictFiles } = await import('../api/predict/files.js');
  await predictFiles(name, paths, { ...(await optionsOf(flags)), ...user.work(quiet) }, (rows, format) =>
    process.stdout.isTTY
      ? showOnTerminal(user, formatPredictions(rows, format))
      : writePredictions(rows, { format }),
  );
}

export function addPredict(program: Command, user: User): void {
  const command = program
    .command('predict')
    .description("write a model's spans or labels for some text")
    .argument('<model>', MODEL_HELP)
    .argument('<data...>', 'files or folders of text')
    .option('-o, --output <path>', 'a file, or a folder for brat and anafora (default: standard output)')
    .option('--overwrite', "replace an earlier output, or another run's checkpoint")
    .option(
      '--format <name>',
      'jsonl or csv; for taggers conll, brat or anafora; for classifiers tsv (default: by -o, else jsonl)',
    )
    .action((name: string, paths: string[], flags: PredictFlags) => run(user, name, paths, flags));
  for (const flag of [
    resumeFlag(),
    decoderFlag(),
    minScoreFlag(),
    ...inputFlags(),
    ...loadFlags(),
    ...settingFlags(),
    quietFlag(),
  ])
    command.addOption(flag);
}
