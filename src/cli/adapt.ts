import type { Command } from 'commander';
import type { AdaptOptions } from '../api/adapt.js';
import { invocationOf } from '../report/commands.js';
import { type DisplayFlags, methodFlags, MODEL_HELP, modelFlags, trainingFlags } from './flags.js';
import { optionsWithMethod, requireOutput, type SettingFlags, settingFlags } from './options.js';
import { type TeacherFlags, teacherFlags, withTeacherFlags } from './teacher-flags.js';
import type { User } from './user.js';

type Flags = SettingFlags & DisplayFlags & TeacherFlags;

async function run(
  user: User,
  model: string,
  paths: string[],
  { json, quiet, ...flags }: Flags,
): Promise<void> {
  const { adapt, adaptSchema } = await import('../api/adapt.js');
  const options = await withTeacherFlags<SettingFlags>(flags, (others) =>
    optionsWithMethod(others, Object.keys(adaptSchema.shape)),
  );
  requireOutput(options);
  const call: object = { ...options, ...user.work(quiet), model, data: { paths } };
  const { printReport } = await import('./report.js');
  await printReport(user, await adapt(call as AdaptOptions), invocationOf('adapt', call), json);
}

export function addAdapt(program: Command, user: User): void {
  const command = program
    .command('adapt')
    .description('adapt a model to unlabelled text, and save it')
    .argument('<model>', MODEL_HELP)
    .argument('<data...>', 'files or folders of text; their labels are never read')
    .option('-o, --output <folder>', 'where to save the adapted model (required)')
    .action((model: string, paths: string[], flags: Flags) => run(user, model, paths, flags));
  for (const flag of [
    ...methodFlags(),
    ...teacherFlags(),
    ...settingFlags(),
    ...modelFlags(),
    ...trainingFlags(),
  ])
    command.addOption(flag);
}
