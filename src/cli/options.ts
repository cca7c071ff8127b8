// Lays flags, --set and --config over each other, to make the options of a library call.
import { Option } from 'commander';
import { AcclimateError } from '../errors.js';
import { readConfig } from './config.js';
import { parsePair } from './flags.js';

type Options = Record<string, unknown>;

export interface SettingFlags {
  set?: Options;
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

function addSetting(text: string, earlier: Options | undefined): Options {
  const [key, value] = parsePair(text, 'KEY=VALUE');
  return { ...earlier, [key]: parseValue(value) };
}

export const settingFlags = () => [
  new Option('--set <key=value>', 'any setting or option, such as epochs=3; may be repeated').argParser(
    addSetting,
  ),
  new Option('--config <file>', "a JSON file of the library call's options, which flags override"),
];

export async function optionsOf({ set, config, ...flags }: SettingFlags): Promise<Options> {
  return { ...(config === undefined ? {} : await readConfig(config)), ...set, ...flags };
}

/** For a call with a method: whatever --set names that is not one of the call's `known` options is the method's. */
export async function optionsWithMethod(
  { method: name, set = {}, ...flags }: SettingFlags & { method?: string },
  known: string[],
): Promise<Options> {
  const part = (own: boolean) =>
    Object.fromEntries(Object.entries(set).filter(([key]) => known.includes(key) === own));
  const { method, ...options } = await optionsOf({ ...flags, set: part(true) });
  const base = typeof method === 'object' ? method : { name: method };
  return { ...options, method: { ...base, ...part(false), ...(name !== undefined && { name }) } };
}

export function requireOutput({ output }: Options): string {
  if (typeof output === 'string') return output;
  throw new AcclimateError('OPTION_INVALID', 'Name a folder for the model with -o (--output).');
}
