// A model for one call: one that is loaded already, or one that is loaded for it.
import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import { TASK_NAMES, type TaskName } from '../text/document.js';
import { Lease } from './lease.js';
import { leaseOf, type Model } from './model.js';
import { findExport, openExport } from './open-export.js';
import { openModel, type OpenOptions, warnOfPrecision } from './open.js';
import type { LoadOptions } from './options.js';
import { openRules } from './reading.js';
import { type AnyState, freeState, inEngine, type ModelState, onlyPredicts } from './state.js';

export const taskSchema = z.enum(TASK_NAMES).optional();

export const modelSchema = z.custom<string | Model>(
  (value) => (typeof value === 'string' ? value !== '' : leaseOf(value) !== undefined),
  'expected a hub name, a folder, or a loaded model',
);

function checkTask({ spec }: AnyState, task: TaskName | undefined): void {
  if (task === undefined || task === spec.task) return;
  const message = `The model is for ${spec.task}, and "task" asks for ${task}. Give another model, or another task.`;
  throw new AcclimateError('WRONG_TASK', message);
}

export async function openAny(name: string, options: LendingOptions): Promise<AnyState> {
  const exported = await findExport(name);
  const state = await (exported ? openExport(name, exported, options) : openModel(name, options));
  try {
    checkTask(state, options.task);
    return state;
  } catch (error) {
    await freeState(state);
    throw error;
  }
}

/** A loaded model, as one call's options want it. Those that were fixed on loading may only be repeated. */
async function viewOf(state: AnyState, options: LoadOptions): Promise<AnyState> {
  const { reader, scheme, device, spec } = state;
  const fixed = {
    revision: [spec.source.revision],
    device: [device, device.split(':')[0], 'auto'],
    units: [reader.units],
    scheme: [scheme.name],
    markers: [reader.markers.join()],
    ...('runtime' in state && { threads: [String(state.threads)], precision: [state.precision] }),
  };
  for (const [name, allowed] of Object.entries(fixed)) {
    const given = options[name as keyof typeof fixed];
    if (given === undefined || (allowed as unknown[]).includes(given.toString())) continue;
    throw new AcclimateError(
      'OPTION_INVALID',
      `The model is loaded already, with another "${name}". Give that to load().`,
    );
  }
  const rules =
    options.rules === undefined ? state.rules : await openRules(options.rules, state, options.signal);
  if ('runtime' in state) return { ...state, rules };
  const { network } = state;
  await warnOfPrecision(device, options.precision);
  return {
    ...state,
    threads: options.threads ?? state.threads,
    network: { ...network, precision: options.precision ?? network.precision },
    rules,
  };
}

type LendingOptions = OpenOptions & { task?: TaskName | undefined };

/** Lends `work` a loaded model, or one that is loaded for it and freed afterwards. */
export async function withAnyModel<T>(
  model: string | Model,
  options: LendingOptions,
  work: (state: AnyState) => Promise<T>,
): Promise<T> {
  const loaded = leaseOf(model);
  const lease = loaded ?? new Lease(await openAny(model as string, options));
  try {
    return await lease.use(async (state) => {
      checkTask(state, options.task);
      return work(loaded ? await viewOf(state, options) : state);
    });
  } finally {
    if (!loaded) await lease.dispose();
  }
}

/** The same, for work that needs the engine. */
export async function withModel<T>(
  model: string | Model,
  options: LendingOptions,
  work: (state: ModelState) => Promise<T>,
): Promise<T> {
  if (typeof model === 'string' && (await findExport(model))) throw onlyPredicts(model);
  return withAnyModel(model, options, (state) => work(inEngine(state)));
}
