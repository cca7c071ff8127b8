import type { Command } from 'commander';
import { AcclimateError } from '../errors.js';
import type * as library from '../index.js';
import { readConfig } from './config.js';
import {
  type DisplayFlags,
  inputFormatFlag,
  type InputFlags,
  jsonFlag,
  loadFlags,
  type LoadFlags,
  MODEL_HELP,
  parseNumber,
  parsePair,
  quietFlag,
} from './flags.js';
import { describeReport } from './report.js';
import type { Session } from './session.js';

type Settings = Record<string, unknown>;

interface AdaptFlags extends LoadFlags, InputFlags, DisplayFlags {
  output?: string;
  overwrite?: boolean;
  method?: string;
  set?: Settings;
  config?: string;
  seed?: number;
}

function addSetting(text: string, earlier: Settings | undefined): Settings {
  const [key, value] = parsePair(text, 'KEY=VALUE');
  try {
    return { ...earlier, [key]: JSON.parse(value) as unknown };
  } catch {
    return { ...earlier, [key]: value };
  }
}

/** The config file's method, with --method and --set laid over it. */
function mergeMethod(configured: unknown, name: string | undefined, settings: Settings | undefined): unknown {
  if (name === undefined && settings === undefined) return configured;
  const base = typeof configured === 'object' ? configured : { name: configured };
  return { ...base, ...settings, ...(name !== undefined && { name }) };
}

async function run(session: Session, source: string, paths: string[], flags: AdaptFlags): Promise<void> {
  const { config, method, set, json, quiet, ...given } = flags;
  const configured = config === undefined ? {} : await readConfig(config);
  const options = {
    ...configured,
    ...given,
    ...session.control(quiet),
    model: source,
    data: { paths },
    method: mergeMethod(configured.method, method, set),
  };
  const { output } = options;
  if (output === undefined) {
    throw new AcclimateError('OPTION_INVALID', 'Name a folder for the adapted model with -o (--output).');
  }
  const { adapt } = await import('../index.js');
  const { model, report } = await adapt(options as Parameters<typeof library.adapt>[0]);
  await model.dispose();
  await session.print(report, json, () => describeReport(report, output));
  session.warn(report.warnings);
}

export function addAdapt(program: Command, session: Session): void {
  const command = program
    .command('adapt')
    .description('adapt a model to unlabelled text, and save it')
    .argument('<model>', MODEL_HELP)
    .argument('<data...>', 'files or folders of text; their labels are never read')
    .option('-o, --output <folder>', 'where to save the adapted model (required)')
    .option('--overwrite', 'replace an earlier model in that folder')
    .option('--method <name>', 'how to adapt: ptst (required)')
    .option('--set <key=value>', 'a setting of the method, such as epochs=3; may be repeated', addSetting)
    .option('--config <file>', "a JSON file of adapt()'s options, which flags override")
    .option('--seed <number>', 'fixes the order of batches and the dropout', parseNumber)
    .action((source: string, paths: string[], flags: AdaptFlags) => run(session, source, paths, flags));
  for (const flag of [inputFormatFlag(), ...loadFlags(), jsonFlag(), quietFlag()]) command.addOption(flag);
}
