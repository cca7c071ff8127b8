import type { Command } from 'commander';
import { type DisplayFlags, jsonFlag, scoreFlags } from './flags.js';
import { describeMetrics } from './metrics.js';
import { optionsOf, type SettingFlags, settingFlags } from './options.js';
import type { Session } from './session.js';

type Flags = SettingFlags & Pick<DisplayFlags, 'json'>;

async function run(session: Session, predictions: string, gold: string, flags: Flags): Promise<void> {
  const { json, ...options } = flags;
  const { score } = await import('../scoring/index.js');
  const metrics = await score({ ...(await optionsOf(options)), predictions, gold, signal: session.signal });
  await session.print(metrics, json, describeMetrics);
  session.warn(metrics.warnings);
}

export function addScore(program: Command, session: Session): void {
  const command = program
    .command('score')
    .description('score stored predictions against gold labels, with no model')
    .argument('<predictions>', 'a file or folder, such as predict writes')
    .argument('<gold>', 'a labelled file or folder')
    .action((predictions: string, gold: string, flags: Flags) => run(session, predictions, gold, flags));
  for (const flag of [...scoreFlags(), ...settingFlags(), jsonFlag()]) command.addOption(flag);
}
