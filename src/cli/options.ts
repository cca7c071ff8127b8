// Lays flags, --set and --config over each other, to make the options of a library call.
import { Option } from 'commander';
import { AcclimateError } from '../errors.js';
import { readConfig } from './config.js';
import { parsePair } from './flags.js';

type Options = Record<string, unknown>;

interface Setting {
  /** The parts of a dotted key. */
  path: string[];
  value: unknown;
}

const METHOD_KEYS = ['method', 'using'];

export interface SettingFlags {
  set?: Setting[];
  config?: string;
}

/** JSON where it is JSON, and else a string. */
export function parseValue(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function addSetting(text: string, earlier: Setting[] = []): Setting[] {
  const [key, value] = parsePair(text, 'KEY=VALUE');
  // A class is a name, even where it looks like a number.
  const parsed = parseValue(value);
  return [
    ...earlier,
    { path: key.split('.'), value: key === 'positive' && typeof parsed !== 'string' ? value : parsed },
  ];
}

/** Where there are settings, a method's name alone stands for `{ name }`. */
function settingsOf(value: unknown): Options {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value as Options;
  return value === undefined ? {} : { name: value };
}

/** Naming a method keeps the settings that it was given, so the order of `using=…` and `using.x=…` is free. */
function withSetting(options: Options, { path: [key, ...rest], value }: Setting): Options {
  const earlier = settingsOf(options[key]);
  if (rest.length > 0) return { ...options, [key]: withSetting(earlier, { path: rest, value }) };
  return { ...options, [key]: METHOD_KEYS.includes(key) ? { ...earlier, ...settingsOf(value) } : value };
}

export const settingFlags = () => [
  new Option('--set <key=value>', 'any setting or option, such as epochs=3; may be repeated').argParser(
    addSetting,
  ),
  new Option('--config <file>', "a JSON file of the library call's options, which flags override"),
];

export async function optionsOf({ set = [], config, ...flags }: SettingFlags): Promise<Options> {
  if (config === undefined) return { ...set.reduce(withSetting, {}), ...flags };
  const options: Options = { ...set.reduce(withSetting, await readConfig(config)), ...flags };
  const { refuseOverlap } = await import('../formats/overlap.js');
  if (typeof options.output === 'string') await refuseOverlap(options.output, { config });
  return options;
}

/** For a call with a method: whatever --set names that is not one of the call's `known` options is the method's. */
export function optionsWithMethod(
  { method, set = [], ...flags }: SettingFlags & { method?: string },
  known: string[],
): Promise<Options> {
  const placed = set.map(({ path, value }) => ({
    path: known.includes(path[0]) ? path : ['method', ...path],
    value,
  }));
  return optionsOf({ ...flags, set: [...placed, { path: ['method'], value: method }] });
}

export function requireOutput({ output }: Options): string {
  if (typeof output === 'string') return output;
  throw new AcclimateError('OPTION_INVALID', 'Name a folder for the model with -o (--output).');
}
