import { type Command, Option } from 'commander';
import { loadFlags, MODEL_HELP, parseNumber, parsePort, quietFlag } from './flags.js';
import { optionsOf, type SettingFlags, settingFlags } from './options.js';
import type { User } from './user.js';

type Flags = SettingFlags & { quiet?: boolean };

async function run(user: User, model: string, { quiet, ...flags }: Flags): Promise<void> {
  const { serve } = await import('../server/serving.js');
  const options = { ...(await optionsOf(flags)), ...user.control(quiet) };
  const server = await serve(model, options, (message) => user.tell(message));
  try {
    await user.print(server.address, false, String);
    if (!quiet) user.tell('POST { "inputs": ["…"] } to /v1/predict at that address. Ctrl-C stops.');
    await user.stopped();
  } finally {
    await server.close();
  }
  user.hasEndedWell = true;
}

export function addServe(program: Command, user: User): void {
  const command = program
    .command('serve')
    .description("answer HTTP requests with a model's predictions")
    .argument('<model>', `${MODEL_HELP}, which may be an export`)
    .action((model: string, flags: Flags) => run(user, model, flags));
  for (const flag of [
    new Option('--port <number>', '0 takes a free one (default: 8080)').argParser(parsePort),
    new Option('--host <name>', 'any but loopback needs ACCLIMATE_SERVE_TOKEN (default: 127.0.0.1)'),
    new Option('--max-queue <count>', 'requests that may be under way (default: 256)').argParser(parseNumber),
    ...loadFlags(),
    ...settingFlags(),
    quietFlag(),
  ])
    command.addOption(flag);
}
