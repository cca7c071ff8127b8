import type { Command } from 'commander';
import { type DisplayFlags, jsonFlag, scoreFlags } from './flags.js';
import { describeMetrics } from './metrics.js';
import { optionsOf, type SettingFlags, settingFlags } from './options.js';
import type { User } from './user.js';

type Flags = SettingFlags & Pick<DisplayFlags, 'json'>;

async function run(user: User, predictions: string, gold: string, flags: Flags): Promise<void> {
  const { json, ...options } = flags;
  const { score } = await import('../api/score.js');
  const metrics = await score({ ...(await optionsOf(options)), predictions, gold, signal: user.signal });
  await user.print(metrics, json, describeMetrics);
  user.warn(metrics.warnings);
}

export function addScore(program: Command, user: User): void {
  const command = program
    .command('score')
    .description('score stored predictions against gold labels, with no model')
    .argument('<predictions>', 'a file or folder, such as predict writes')
    .argument('<gold>', 'a labelled file or folder')
    .action((predictions: string, gold: string, flags: Flags) => run(user, predictions, gold, flags));
  for (const flag of [...scoreFlags(), ...settingFlags(), jsonFlag()]) command.addOption(flag);
}
