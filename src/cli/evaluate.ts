import type { Command } from 'commander';
import {
  decoderFlag,
  type DecoderFlags,
  type DisplayFlags,
  jsonFlag,
  loadFlags,
  type LoadFlags,
  MODEL_HELP,
  quietFlag,
  scoreFlags,
  type ScoreFlags,
} from './flags.js';
import { describeMetrics } from './metrics.js';
import type { Session } from './session.js';

type EvaluateFlags = LoadFlags & DecoderFlags & ScoreFlags & DisplayFlags;

async function run(session: Session, model: string, paths: string[], flags: EvaluateFlags): Promise<void> {
  const { json, quiet, ...options } = flags;
  const { evaluate } = await import('../index.js');
  const metrics = await evaluate({ model, data: { paths }, ...options, ...session.control(quiet) });
  await session.print(metrics, json, describeMetrics);
  session.warn(metrics.warnings);
}

export function addEvaluate(program: Command, session: Session): void {
  const command = program
    .command('evaluate')
    .description("score a model's predictions against gold labels")
    .argument('<model>', MODEL_HELP)
    .argument('<gold...>', 'labelled files or folders')
    .action((model: string, paths: string[], flags: EvaluateFlags) => run(session, model, paths, flags));
  for (const flag of [decoderFlag(), ...scoreFlags(), ...loadFlags(), jsonFlag(), quietFlag()]) {
    command.addOption(flag);
  }
}
