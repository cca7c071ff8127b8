// From trained weights to a model.
import { type EngineScope, type Handle, handleOf } from '../engine/index.js';
import { type ModelState, weightsOf, withCuts } from '../model/state.js';
import type { Labelling } from '../tasks/index.js';
import type { Team } from '../team.js';
import type { MethodConfig } from './method-config.js';
import { frozenDepth } from './settings.js';

interface Trained {
  /** Each member's. The state takes them over from the scope. */
  models: Handle<'model'>[];
  temperature: number;
  thresholds: Labelling['thresholds'];
  calibration: ModelState['calibration'];
  profile?: ModelState['origin']['profile'];
  seed: number;
}

/** `source` is as it read the corpus. */
export async function adaptedState(
  scope: EngineScope,
  source: ModelState,
  { settings, members, shown }: MethodConfig,
  { models, temperature, thresholds, calibration, profile, seed }: Trained,
): Promise<ModelState> {
  const { spec, reader, network } = source;
  const scheme = scope.keep(await scope.make('createScheme', source.scheme.tables));
  const adapted: ModelState = {
    ...source,
    thresholds,
    calibration,
    spec: { ...spec, bare: false },
    reader: { ...reader, tokenizer: reader.tokenizer.share() },
    network: {
      ...network,
      members: models.map((model, index) => ({ model: scope.keep(model), group: members[index].group })),
      scheme,
      sharedDepth: frozenDepth(settings, spec.architecture.layers),
      temperature,
    },
    origin: {
      source: spec.source,
      method: shown.name,
      settings: { ...shown.settings },
      seed,
      profile,
    },
  };
  // As it will read once it is saved.
  return withCuts(adapted, 2);
}

/** Gives every rank the model that one of them has trained alone, and gives as `own`. */
export async function sendAdapted(
  scope: EngineScope,
  team: Team,
  own: ModelState | undefined,
  { source, config, seed }: { source: ModelState; config: MethodConfig; seed: number },
): Promise<ModelState> {
  const handle = handleOf(team);
  if (!handle) return own as ModelState;
  const all = await team.gather(
    'the holder of a model',
    own && {
      temperature: own.network.temperature,
      thresholds: own.thresholds,
      calibration: own.calibration,
      profile: own.origin.profile,
    },
  );
  const from = all.findIndex((held) => held !== undefined);
  const { temperature = 1, thresholds, calibration, profile } = all[from] ?? {};
  const depth = frozenDepth(config.settings, source.spec.architecture.layers);
  const models: Handle<'model'>[] = [];
  for (const index of config.members.keys()) {
    const model =
      own?.network.members[index].model ??
      (await scope.make('copyModel', { model: weightsOf(source), depth }));
    const state = await scope.make('stateOf', { model, from: depth });
    await scope.call('shareState', { state, team: handle, from });
    models.push(model);
  }
  return (
    own ??
    adaptedState(scope, source, config, { models, temperature, thresholds, calibration, profile, seed })
  );
}
