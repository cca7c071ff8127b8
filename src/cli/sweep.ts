import { type Command, InvalidArgumentError } from 'commander';
import type { SweepOptions, SweepResult } from '../api/sweep/index.js';
import { AcclimateError } from '../errors.js';
import { percent } from '../text/display.js';
import {
  type DisplayFlags,
  methodFlags,
  MODEL_HELP,
  parseNumber,
  parsePair,
  trainingFlags,
} from './flags.js';
import { optionsWithMethod, parseValue, type SettingFlags, settingFlags } from './options.js';
import { table } from './text.js';
import type { User } from './user.js';

interface Flags extends SettingFlags, DisplayFlags {
  range?: object;
  trials?: number;
  seed?: number;
}

const DEFAULT_TRIALS = 10;

function addValues(text: string, earlier: object | undefined): object {
  const [key, values] = parsePair(text, 'KEY=A,B,…');
  return { ...earlier, [key]: values.split(',').map((value) => parseValue(value.trim())) };
}

function addRange(text: string, earlier: object | undefined): object {
  const [key, range] = parsePair(text, 'KEY=MIN:MAX');
  const [min, max = '', ...kinds] = range.split(':');
  if (kinds.some((kind) => kind !== 'log' && kind !== 'integer'))
    throw new InvalidArgumentError('After MIN:MAX may come :log and :integer.');
  return {
    ...earlier,
    [key]: {
      min: parseNumber(min),
      max: parseNumber(max),
      ...Object.fromEntries(kinds.map((kind) => [kind, true])),
    },
  };
}

function describe({ trials, best, reused }: Omit<SweepResult, 'model'>): string {
  const shown = (f1: number | undefined) => (f1 === undefined ? '-' : percent(f1));
  const rows = trials.map((trial) => {
    const { ratio } = trial.reports[0].entities ?? trial.reports[0].classes ?? {};
    const settings = Object.entries(trial.settings).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
    return [
      settings.join(' '),
      shown(trial.devF1),
      shown(trial.testF1),
      ratio?.toFixed(2) ?? '-',
      trial === best ? 'chosen' : '',
    ];
  });
  const earlier = reused > 0 ? `\n${reused} finished run(s) were read from the output folder.` : '';
  return table([['settings', 'dev F1', 'test F1', 'ratio', ''], ...rows]) + earlier;
}

async function run(user: User, model: string, paths: string[], given: Flags): Promise<void> {
  const { json, quiet, range, trials, seed, ...flags } = given;
  const { adaptShape } = await import('../api/adapt.js');
  const { sweep } = await import('../api/sweep/index.js');
  const options = await optionsWithMethod(flags, [...Object.keys(adaptShape), 'grid', 'random', 'seeds']);
  if (range ?? options.random) {
    const flagged = Object.entries({ space: range, trials, seed }).filter(([, value]) => value !== undefined);
    options.random = {
      trials: DEFAULT_TRIALS,
      ...(options.random as object | undefined),
      ...Object.fromEntries(flagged),
    };
  } else if (trials !== undefined) {
    throw new AcclimateError(
      'OPTION_INVALID',
      '--trials counts random draws. Give --range, or leave it out.',
    );
  } else if (seed !== undefined) {
    if (options.seeds) throw new AcclimateError('OPTION_INVALID', 'Give --seed or --seeds, and not both.');
    options.seeds = [seed];
  }
  const call: object = { ...options, ...user.work(quiet), model, data: { paths } };
  const { model: chosen, ...result } = await sweep(call as SweepOptions);
  await chosen?.dispose();
  await user.print(result, json, describe);
  user.warn(result.warnings);
}

export function addSweep(program: Command, user: User): void {
  const command = program
    .command('sweep')
    .description('adapt with many settings and seeds, and choose by the dev set')
    .argument('<model>', MODEL_HELP)
    .argument('<data...>', 'files or folders of text; their labels are never read')
    .option(
      '-o, --output <folder>',
      'keeps finished runs, so that a stopped sweep goes on, and the chosen model',
    )
    .option(
      '--grid <key=a,b>',
      "a setting's values; may be repeated, and every combination is run",
      addValues,
    )
    .option(
      '--range <key=min:max>',
      'a setting to draw at random; add :log or :integer; may be repeated',
      addRange,
    )
    .option('--trials <count>', `how many random draws (default: ${DEFAULT_TRIALS})`, parseNumber)
    .option('--seed <number>', 'of the random draws; with none, of the runs', parseNumber)
    .option('--seeds <a,b>', 'each setting is run with each (default: 0)', (text) =>
      text.split(',').map(parseNumber),
    )
    .action((model: string, paths: string[], flags: Flags) => run(user, model, paths, flags));
  for (const flag of [...methodFlags(), ...settingFlags(), ...trainingFlags()]) command.addOption(flag);
}
