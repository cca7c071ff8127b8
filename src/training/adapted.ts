// From trained weights to a model.
import { type Handle, handleOf, type Session } from '../engine/index.js';
import { type ModelState, withCuts } from '../model/state.js';
import type { Team } from '../team.js';
import type { Recipe } from './recipe.js';
import { frozenDepth } from './settings.js';

interface Trained {
  /** Each member's. The state takes them over from the session. */
  models: Handle<'model'>[];
  temperature: number;
  seed: number;
}

/** `source` is as it read the corpus. */
export async function adaptedState(
  session: Session,
  source: ModelState,
  { settings, members, shown }: Recipe,
  { models, temperature, seed }: Trained,
): Promise<ModelState> {
  const { checkpoint, reader, network } = source;
  const scheme = session.keep(await session.make('createScheme', source.scheme.tables));
  const adapted: ModelState = {
    ...source,
    checkpoint: { ...checkpoint, bare: false },
    reader: { ...reader, tokenizer: reader.tokenizer.share() },
    network: {
      ...network,
      members: models.map((model, index) => ({ model: session.keep(model), group: members[index].group })),
      scheme,
      sharedDepth: frozenDepth(settings, checkpoint.architecture.layers),
      temperature,
    },
    origin: {
      source: checkpoint.source,
      method: shown.name,
      settings: { ...shown.settings },
      seed,
    },
  };
  // As it will read once it is saved.
  return withCuts(adapted, 2);
}

/** Gives every rank the model that one of them has trained alone, and gives as `own`. */
export async function sendAdapted(
  session: Session,
  team: Team,
  own: ModelState | undefined,
  { source, recipe, seed }: { source: ModelState; recipe: Recipe; seed: number },
): Promise<ModelState> {
  const handle = handleOf(team);
  if (!handle) return own as ModelState;
  const temperatures = await team.gather('the holder of a model', own?.network.temperature);
  const from = temperatures.findIndex((temperature) => temperature !== undefined);
  const depth = frozenDepth(recipe.settings, source.checkpoint.architecture.layers);
  const models: Handle<'model'>[] = [];
  for (const index of recipe.members.keys()) {
    const model =
      own?.network.members[index].model ??
      (await session.make('copyModel', { model: source.network.members[0].model, depth }));
    const state = await session.make('stateOf', { model, from: depth });
    await session.call('shareState', { state, team: handle, from });
    models.push(model);
  }
  return own ?? adaptedState(session, source, recipe, { models, temperature: temperatures[from] ?? 1, seed });
}
