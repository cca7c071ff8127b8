import type { Command } from 'commander';
import {
  decoderFlag,
  type DisplayFlags,
  jsonFlag,
  loadFlags,
  MODEL_HELP,
  quietFlag,
  scoreFlags,
} from './flags.js';
import { describeMetrics } from './metrics.js';
import { optionsOf, type SettingFlags, settingFlags } from './options.js';
import type { Session } from './session.js';

type Flags = SettingFlags & DisplayFlags;

async function run(
  session: Session,
  model: string,
  paths: string[],
  { json, quiet, ...flags }: Flags,
): Promise<void> {
  const { evaluate } = await import('../model/evaluate.js');
  const metrics = await evaluate({
    ...(await optionsOf(flags)),
    ...session.control(quiet),
    model,
    data: { paths },
  });
  await session.print(metrics, json, describeMetrics);
  session.warn(metrics.warnings);
}

export function addEvaluate(program: Command, session: Session): void {
  const command = program
    .command('evaluate')
    .description("score a model's predictions against gold labels")
    .argument('<model>', MODEL_HELP)
    .argument('<gold...>', 'labelled files or folders')
    .action((model: string, paths: string[], flags: Flags) => run(session, model, paths, flags));
  for (const flag of [
    decoderFlag(),
    ...scoreFlags(),
    ...loadFlags(),
    ...settingFlags(),
    jsonFlag(),
    quietFlag(),
  ]) {
    command.addOption(flag);
  }
}
