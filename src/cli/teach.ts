import { type Command, Option } from 'commander';
import type { TeachOptions } from '../api/teach/options.js';
import { AcclimateError } from '../errors.js';
import { labelSetFlags, loadFlags, MODEL_HELP, parsePort, quietFlag, scoreFlags, seedFlag } from './flags.js';
import { goldFlag } from './gold-flags.js';
import { optionsOf, type SettingFlags, settingFlags } from './options.js';
import { type TeacherFlags, teacherFlags, withTeacherFlags } from './teacher-flags.js';
import type { User } from './user.js';

type Flags = SettingFlags & TeacherFlags & { port: number; quiet?: boolean };

async function run(
  user: User,
  model: string,
  paths: string[],
  { port, quiet, ...flags }: Flags,
): Promise<void> {
  const [{ teach }, { serveLesson }] = await Promise.all([
    import('../api/teach/index.js'),
    import('../server/teaching.js'),
  ]);
  const options = await withTeacherFlags<SettingFlags>(flags, optionsOf);
  if (typeof options.output !== 'string')
    throw new AcclimateError('OPTION_INVALID', 'Name a folder for the lesson with -o (--output).');
  const lesson = await teach({ ...options, ...user.control(quiet), model, data: { paths } } as TeachOptions);
  try {
    const server = await serveLesson(lesson, port);
    try {
      await user.print(server.address, false, String);
      if (!quiet)
        user.tell(
          `Open that address in a browser. Each answer is saved in ${options.output}. Ctrl-C stops, and the same command goes on.`,
        );
      await user.stopped();
    } finally {
      await server.close();
    }
  } finally {
    await lesson.dispose();
  }
}

export function addTeach(program: Command, user: User): void {
  const command = program
    .command('teach')
    .description('open a page on which the model guesses, you correct, and it learns')
    .argument('<model>', MODEL_HELP)
    .argument('<data...>', 'files or folders of text; their labels are never read')
    .option('-o, --output <folder>', 'where the lesson is kept (required)')
    .action((model: string, paths: string[], flags: Flags) => run(user, model, paths, flags));
  for (const flag of [
    ...labelSetFlags(),
    goldFlag('labelled', 'gold that you have already'),
    goldFlag('test', 'gold that the finished model is scored on'),
    new Option('--port <number>', 'of the page, on this machine only')
      .argParser(parsePort)
      .default(0, 'a free one'),
    ...teacherFlags(),
    ...settingFlags(),
    ...scoreFlags(),
    ...loadFlags(),
    seedFlag(),
    quietFlag(),
  ])
    command.addOption(flag);
}
