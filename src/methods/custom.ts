import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import { parseOptions } from '../options.js';
import { TASK_NAMES, type TaskName } from '../text/document.js';
import type { Fitted, Method, Run } from '../training/run.js';
import { type FitSettings, fitShape } from '../training/settings.js';
import { supervised } from './supervised.js';

export interface MethodDefinition<Own extends object> {
  name: string;
  tasks: readonly TaskName[];
  /** Its own settings, and any of the common ones whose defaults it changes. */
  defaults?: Own & Partial<FitSettings>;
  fit(run: Run, settings: Own & FitSettings): Promise<Fitted>;
}

const definitionSchema = z.strictObject({
  name: z.string().min(1),
  tasks: z.array(z.enum(TASK_NAMES)).min(1),
  defaults: z.record(z.string(), z.json()).default({}),
  fit: z.custom((value) => typeof value === 'function', 'expected a function'),
});

/** What `adapt` and `sweep` take as a method, or as its `name`. */
export class CustomMethod {
  readonly name: string;
  /** @internal */
  readonly method: Method;

  /** @internal */
  constructor(method: Method) {
    this.name = method.name;
    this.method = method;
  }
}

export function defineMethod<Own extends object>(definition: MethodDefinition<Own>): CustomMethod {
  const { name, tasks, defaults } = parseOptions(definitionSchema, definition);
  const own = Object.fromEntries(Object.keys(defaults).map((key) => [key, z.json()]));
  return new CustomMethod({
    name,
    tasks,
    learnsFrom: 'text',
    schema: z.strictObject({ ...own, ...fitShape }),
    defaults: { ...supervised.defaults, fewestSteps: 0, headRate: 1, ...defaults },
    stated: defaults,
    paper: {},
    ensemble: [{ seed: 0 }, { seed: 1 }, { seed: 2 }],
    shared: [],
    async fit(run, settings) {
      const fitted = (await definition.fit(run, settings as Own & FitSettings)) as
        Partial<Fitted> | undefined;
      if (fitted?.model !== undefined) return fitted as Fitted;
      throw new AcclimateError('OPTION_INVALID', `The method ${name} must return the result of fit().`);
    },
  });
}
