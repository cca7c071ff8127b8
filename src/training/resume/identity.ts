// Whether a checkpoint is of this run.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { EngineScope, type Handle } from '../../engine/index.js';
import type { AnyState, ModelState } from '../../model/state.js';
import { hashPath } from '../../output.js';
import { digest, hashOf } from '../hash.js';
import type { MethodConfig } from '../method-config.js';
import type { Identity } from './format.js';
import { BEFORE_THEY_CAME } from './inherit.js';

/** By what it holds. A name may come to mean another model, and a model may be moved. */
export async function hashSource(
  scope: EngineScope,
  { spec, network }: ModelState,
  model: Handle<'model'> = network.members[0].model,
): Promise<string> {
  const { bare, labels, encoder, architecture, tokenizer } = spec;
  const weights = await scope.nested(async (inner) => {
    // A bare encoder's head is drawn from the seed.
    const stages = { from: 0, to: bare ? architecture.layers + 1 : undefined };
    const state = await inner.make('stateOf', { model, ...stages });
    return inner.call('saveState', { state });
  });
  const hash = createHash('sha256').update(JSON.stringify([weights, bare ? [] : labels, encoder]));
  for (const content of Object.values(tokenizer.contents)) hash.update(content);
  return digest(hash);
}

/** Each member, by how it differs from the run's settings. */
function membersOf({ settings, members }: MethodConfig): object[] {
  const common = new Map<string, unknown>(Object.entries(settings));
  return members.map(({ settings: own, seed, group }) => ({
    seed,
    group,
    ...Object.fromEntries(
      Object.entries(own).filter(([key, value]) => !isDeepStrictEqual(value, common.get(key))),
    ),
  }));
}

/** `reading` is the source as it reads the data. */
export async function identify(
  scope: EngineScope,
  source: ModelState,
  reading: ModelState,
  config: MethodConfig,
  { ranks, ...given }: Pick<Identity, 'contents' | 'settings'> & { ranks: number },
): Promise<Identity> {
  const { threads, torch, vectors } = await scope.call('describe', {});
  const { name, settings } = config.shown;
  const { reader, scheme, network } = reading;
  const all = {
    ...settings,
    ...given.settings,
    method: name,
    members: membersOf(config),
    device: source.device.replace(/:\d+$/, ''),
    threads,
    precision: network.precision,
    cuts: reader.cuts,
    units: reader.units,
    scheme: scheme.name,
    markers: reader.markers,
    "the model's temperature": network.temperature,
  };
  return {
    contents: { model: await hashSource(scope, source), ...given.contents },
    settings: JSON.parse(JSON.stringify(all, (_, value: unknown) => value ?? null)) as Identity['settings'],
    engine: `libtorch ${torch} with ${vectors}${ranks > 1 ? ` on ${ranks} ranks` : ''}`,
    ...(ranks > 1 && { ranks }),
  };
}

/** Of a model that only predicts, and how it does. An export is known by the files of its folder, `name`. */
export async function identifyPredictor(
  name: string,
  state: AnyState,
  decoder = 'viterbi',
  minScore = 0,
): Promise<Identity> {
  const { tokenizer, ...reading } = state.reader;
  const settings = {
    ...reading,
    task: state.task.name,
    thresholds: state.thresholds,
    scheme: state.scheme.name,
    decoder,
    minScore,
    calibration: state.calibration ?? null,
  };
  if ('runtime' in state) return { contents: { model: await hashPath(name) }, settings, engine: '' };
  const { members, temperature, precision = 'default' } = state.network;
  const hashes = await EngineScope.run({ threads: state.threads }, (scope) =>
    Promise.all(members.map(({ model }) => hashSource(scope, state, model))),
  );
  const model = hashOf([hashes, members.map(({ group }) => group), temperature]);
  return { contents: { model }, settings: { ...settings, precision }, engine: '' };
}

/** Only what was stored is compared, since a later release may have more settings. Threads change only the rounding. */
export function differences(stored: Identity, now: Identity): string[] {
  const later = Object.entries(BEFORE_THEY_CAME).filter(([key]) => key in now.settings);
  const { threads, ...settings } = { ...Object.fromEntries(later), ...stored.settings };
  const changed = (before: Record<string, unknown>, after: Record<string, unknown>) =>
    Object.keys(before).filter((key) => !isDeepStrictEqual(before[key], after[key]));
  const all = changed(settings, now.settings);
  const show = (value: unknown) => JSON.stringify(value ?? null);
  return [
    ...changed(stored.contents, now.contents).map((key) => `"${key}" has changed`),
    // Another method has other settings throughout.
    ...(all.includes('method') ? ['method'] : all).map(
      (key) => `"${key}" was ${show(settings[key])} and is ${show(now.settings[key])}`,
    ),
  ];
}
