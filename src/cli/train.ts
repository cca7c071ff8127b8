import type { Command } from 'commander';
import { invocationOf } from '../report/commands.js';
import { type DisplayFlags, modelFlags, trainingFlags } from './flags.js';
import { optionsOf, requireOutput, type SettingFlags, settingFlags } from './options.js';
import type { User } from './user.js';

type Flags = SettingFlags & DisplayFlags;

async function run(
  user: User,
  model: string,
  paths: string[],
  { json, quiet, ...flags }: Flags,
): Promise<void> {
  const options = await optionsOf(flags);
  requireOutput(options);
  const { train } = await import('../api/train.js');
  const call = { ...options, ...user.work(quiet), model, data: { paths } };
  const { printReport } = await import('./report.js');
  await printReport(user, await train(call), invocationOf('train', call), json);
}

export function addTrain(program: Command, user: User): void {
  const command = program
    .command('train')
    .description('fine-tune a model on gold labels, and save it')
    .argument('<model>', 'a bare encoder or a trained model: a hub name, or a folder')
    .argument('<gold...>', 'labelled files or folders')
    .option('-o, --output <folder>', 'where to save the model (required)')
    .action((model: string, paths: string[], flags: Flags) => run(user, model, paths, flags));
  for (const flag of [...settingFlags(), ...modelFlags(), ...trainingFlags()]) command.addOption(flag);
}
