import type { Command } from 'commander';
import { type DisplayFlags, jsonFlag, loadFlags, MODEL_HELP, quietFlag } from './flags.js';
import { optionsOf, requireOutput, type SettingFlags, settingFlags } from './options.js';
import type { User } from './user.js';

type Flags = SettingFlags & DisplayFlags;

async function run(user: User, model: string, { json, quiet, ...flags }: Flags): Promise<void> {
  const options = await optionsOf(flags);
  const output = requireOutput(options);
  const { exportOnnx } = await import('../api/export.js');
  await user.print(
    await exportOnnx({ ...options, ...user.control(quiet), model, output }),
    json,
    ({ precision, bytes }) =>
      `Exported to ${output} in ${precision}, with ${(bytes / 1e6).toFixed(1)} MB of weights.`,
  );
}

export function addExport(program: Command, user: User): void {
  const command = program
    .command('export')
    .description('write a model as ONNX, which predicts without the native engine')
    .argument('<model>', MODEL_HELP)
    .option('-o, --output <folder>', 'where to write it (required)')
    .option('--int8', 'round the weights and their products to 8 bits')
    .option('--overwrite', 'replace an earlier export')
    .action((model: string, flags: Flags) => run(user, model, flags));
  const loading = loadFlags().filter(({ long }) => long !== '--precision');
  for (const flag of [...loading, ...settingFlags(), jsonFlag(), quietFlag()]) command.addOption(flag);
}
