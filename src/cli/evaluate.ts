import type { Command } from 'commander';
import {
  decoderFlag,
  type DisplayFlags,
  jsonFlag,
  loadFlags,
  minScoreFlag,
  MODEL_HELP,
  quietFlag,
  scoreFlags,
} from './flags.js';
import { describeMetrics } from './metrics.js';
import { optionsOf, type SettingFlags, settingFlags } from './options.js';
import type { User } from './user.js';

type Flags = SettingFlags & DisplayFlags;

async function run(
  user: User,
  model: string,
  paths: string[],
  { json, quiet, ...flags }: Flags,
): Promise<void> {
  const { evaluate } = await import('../api/evaluate.js');
  const metrics = await evaluate({
    ...(await optionsOf(flags)),
    ...user.control(quiet),
    model,
    data: { paths },
  });
  await user.print(metrics, json, describeMetrics);
  user.warn(metrics.warnings);
}

export function addEvaluate(program: Command, user: User): void {
  const command = program
    .command('evaluate')
    .description("score a model's predictions against gold labels")
    .argument('<model>', MODEL_HELP)
    .argument('<gold...>', 'labelled files or folders')
    .action((model: string, paths: string[], flags: Flags) => run(user, model, paths, flags));
  for (const flag of [
    decoderFlag(),
    minScoreFlag(),
    ...scoreFlags(),
    ...loadFlags(),
    ...settingFlags(),
    jsonFlag(),
    quietFlag(),
  ]) {
    command.addOption(flag);
  }
}
