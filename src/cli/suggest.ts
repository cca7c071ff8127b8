import { type Command, Option } from 'commander';
import type { SuggestOptions } from '../api/suggest.js';
import {
  type DisplayFlags,
  inputFlags,
  labelSetFlags,
  loadFlags,
  MODEL_HELP,
  parseNumber,
  quietFlag,
} from './flags.js';
import { goldFlag } from './gold-flags.js';
import { optionsOf, type SettingFlags, settingFlags } from './options.js';
import { showOnTerminal } from './terminal.js';
import type { User } from './user.js';

type Flags = SettingFlags & DisplayFlags;

async function run(user: User, model: string, paths: string[], { quiet, ...flags }: Flags): Promise<void> {
  const { checkOutput } = await import('../output.js');
  const { redirected, refuseOverlap } = await import('../formats/overlap.js');
  const { writePieces } = await import('../formats/sinks.js');
  const { formatSuggestions } = await import('../formats/suggestions.js');
  const { formatLabellingConfig } = await import('../formats/tools/label-studio-tasks.js');
  const { findSuggestions } = await import('../api/suggest.js');
  const { parseSuggestOptions } = await import('./suggest-options.js');
  const { output, overwrite, format, ...options } = parseSuggestOptions(await optionsOf(flags));
  const destination = output ?? (await redirected('stdout'));
  if (destination) await refuseOverlap(destination, { ...options, model, data: { paths } });
  if (output !== undefined) await checkOutput(output, { kind: 'file', overwrite });

  const call: SuggestOptions = { ...options, ...user.control(quiet), model, data: { paths } };
  const { rows, labels } = await findSuggestions(call);
  const pieces = formatSuggestions(rows, format);
  if (output === undefined && process.stdout.isTTY) await showOnTerminal(user, pieces);
  else await writePieces(pieces, { output, overwrite });

  if (quiet || format === 'jsonl') return;
  user.tell(
    format === 'csv'
      ? 'In each row, correct "suggested" and write yes under "checked". ' +
          ('labels' in rows[0].suggested ? 'Put ; between labels, and write (none) if none holds. ' : '') +
          'Then give the file to adapt as --labelled.'
      : `Import the file into a project with this labelling ` +
          `interface:\n${formatLabellingConfig(rows, labels)}`,
  );
}

export function addSuggest(program: Command, user: User): void {
  const command = program
    .command('suggest')
    .description("pick the sentences most worth labelling, each with the model's guess")
    .argument('<model>', MODEL_HELP)
    .argument('<data...>', 'files or folders of text; their labels are never read')
    .addOption(new Option('-n <count>', 'how many to pick (default: 96)').argParser(parseNumber))
    .option('--random', 'draw evenly, for a fair test set')
    .addOption(goldFlag('labelled', 'what is labelled already, and so is not picked'))
    .addOption(
      new Option('--seed <number>', 'fixes the sample and the draw (default: 0)').argParser(parseNumber),
    )
    .option('-o, --output <file>', 'where to write (default: standard output)')
    .option('--overwrite', 'replace an earlier output')
    .option('--format <name>', 'jsonl, csv or label-studio (default: csv for a .csv file, else jsonl)')
    .action((model: string, paths: string[], flags: Flags) => run(user, model, paths, flags));
  for (const flag of [...labelSetFlags(), ...inputFlags(), ...loadFlags(), ...settingFlags(), quietFlag()])
    command.addOption(flag);
}
