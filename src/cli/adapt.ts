import type { Command } from 'commander';
import type { AdaptOptions } from '../index.js';
import { type DisplayFlags, methodFlags, MODEL_HELP, seedFlag, trainingFlags } from './flags.js';
import { optionsWithMethod, requireOutput, type SettingFlags, settingFlags } from './options.js';
import { printReport } from './report.js';
import type { Session } from './session.js';

type Flags = SettingFlags & DisplayFlags;

async function run(
  session: Session,
  model: string,
  paths: string[],
  { json, quiet, ...flags }: Flags,
): Promise<void> {
  const { adapt, adaptShape } = await import('../tasks/adapt.js');
  const options = await optionsWithMethod(flags, [...Object.keys(adaptShape), 'seed']);
  const output = requireOutput(options);
  const call: object = { ...options, ...session.control(quiet), model, data: { paths } };
  await printReport(session, await adapt(call as AdaptOptions), output, json);
}

export function addAdapt(program: Command, session: Session): void {
  const command = program
    .command('adapt')
    .description('adapt a model to unlabelled text, and save it')
    .argument('<model>', MODEL_HELP)
    .argument('<data...>', 'files or folders of text; their labels are never read')
    .option('-o, --output <folder>', 'where to save the adapted model (required)')
    .action((model: string, paths: string[], flags: Flags) => run(session, model, paths, flags));
  for (const flag of [...methodFlags(), ...settingFlags(), seedFlag(), ...trainingFlags()])
    command.addOption(flag);
}
