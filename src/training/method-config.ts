import { isDeepStrictEqual } from 'node:util';
import { AcclimateError } from '../errors.js';
import type { ModelState } from '../model/state.js';
import { parseOptions } from '../options.js';
import type { Cuts } from '../text/sentences.js';
import { cutsIn, type Settings } from './resume/inherit.js';
import type { Method } from './run.js';
import { type FitSettings, frozenDepth } from './settings.js';

/** A method with its settings checked, and those of each model that it trains. */
export interface MethodConfig {
  method: Method;
  settings: FitSettings;
  /** What the report and the manifest say. It differs where one method wraps another. */
  shown: { name: string; settings: object };
  members: { settings: FitSettings; seed: number; group: number }[];
  /** The settings that the user chose. */
  given: string[];
  /** Those that differ from the defaults since a stopped run had them so. */
  inherited: Settings;
  cuts: Cuts;
}

/** Members read one corpus, through one cache. */
const SHARED = [
  'frozenLayers',
  'freezeEmbeddings',
  'cacheFrozen',
  'cacheMegabytes',
  'frozenPrecision',
  'shortcuts',
  'maxSentenceTokens',
  'sampleTokens',
  'sampleSeed',
  'denoise',
  'folds',
  'ensemble',
];

const defined = (given: object) =>
  Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));

/** A stopped run's settings are only for the method that it ran, and for the one that it was `using`. */
export function inheritedBy(name: string, stored: Settings = {}, using?: string): Settings {
  return stored.method === name && stored.using === using ? stored : {};
}

export function configure(
  method: Method,
  given: object,
  preset: 'paper' | undefined,
  stored: Settings = {},
): MethodConfig {
  const settingsOf = (...layers: object[]) =>
    parseOptions(method.schema, Object.assign({}, ...layers.map(defined)), 'setting');
  const chosen = { ...method.stated, ...(preset && method.paper), ...defined(given) };
  const inherited = Object.fromEntries(
    Object.entries(method.defaults)
      .filter(([key, value]) => key in stored && !(key in chosen) && !isDeepStrictEqual(stored[key], value))
      .map(([key]) => [key, stored[key]]),
  );
  const settings = settingsOf(method.defaults, inherited, chosen);
  const listed = settings.ensemble === true ? method.ensemble : settings.ensemble || [{}];
  const members = listed.map(({ seed, group = 0, ...own }, index) => {
    const shared = Object.keys(own).find((key) => SHARED.includes(key) || method.shared.includes(key));
    if (shared) {
      throw new AcclimateError(
        'OPTION_INVALID',
        `The members of an ensemble share "${shared}". Set it beside "ensemble".`,
      );
    }
    // What the user sets wins over the method's own list of members, but not over the user's.
    return {
      settings: settingsOf(settings, own, settings.ensemble === true ? given : {}),
      seed: seed ?? index,
      group,
    };
  });
  return {
    method,
    settings,
    members,
    shown: { name: method.name, settings },
    given: Object.keys(chosen),
    inherited,
    cuts: cutsIn(stored),
  };
}

export function checkFit({ method, settings }: MethodConfig, { task, spec, network }: ModelState): void {
  if (!method.tasks.includes(task.name))
    throw new AcclimateError(
      'WRONG_TASK',
      `The method ${method.name} is not for a ${task.words.model}. Use ${task.words.methods}.`,
    );
  if (network.members.length > 1) {
    throw new AcclimateError(
      'MODEL_UNSUPPORTED',
      'An ensemble cannot be trained further. Give one of its members, such as its folder members/0.',
    );
  }
  frozenDepth(settings, spec.architecture.layers);
}
