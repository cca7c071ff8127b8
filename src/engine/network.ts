// Runs a model, or the members of an ensemble, on the engine.
import type { Head } from '../families/index.js';
import { countFrom } from '../numbers.js';
import type { Backend, Decoder, Output } from '../pipeline/backend.js';
import { uniteEntities } from '../pipeline/ensemble.js';
import type { Sequences } from '../pipeline/sequences.js';
import type { Handle, Precision } from './commands.js';
import { EngineScope, type ScopeSettings } from './scope.js';

/** At a time, when nothing is learned. */
export const INFERENCE_TOKENS = 4096;

export interface Member {
  model: Handle<'model'>;
  /** A tagger's members are averaged within a group, and united across groups. */
  group: number;
}

/** A model as the engine holds it. */
export interface Network {
  /** A token head's logits are decoded in the engine. */
  reads: Head['reads'];
  members: Member[];
  /** The stages that all members share, which run once for all. */
  sharedDepth: number;
  scheme: Handle<'scheme'>;
  temperature: number;
  precision: Precision | undefined;
}

/** Each member's logits. */
export async function encodeMembers(
  scope: EngineScope,
  { members, sharedDepth, precision }: Pick<Network, 'members' | 'sharedDepth' | 'precision'>,
  given: Sequences,
  mostTokens = INFERENCE_TOKENS,
): Promise<Handle<'logits'>[]> {
  const corpus = await scope.make('createCorpus', {});
  await scope.call('extendCorpus', { corpus, sequences: given });
  const cache =
    members.length > 1
      ? await scope.make('createCache', { depth: sharedDepth, bytes: 2 ** 30, precision })
      : undefined;
  const where = { corpus, cache, precision, sequences: countFrom(0, given.tokenCounts.length) };
  const logits = [];
  for (const { model } of members) logits.push(await scope.make('encode', { ...where, model, mostTokens }));
  return logits;
}

/** From each member's logits on the same sequences. */
export async function decodeMembers(
  scope: EngineScope,
  { reads, members, scheme, temperature }: Network,
  logits: Handle<'logits'>[],
  decoder: Decoder,
): Promise<Output> {
  if (reads === 'sequence')
    return Promise.all(logits.map((own) => scope.call('readLogits', { logits: own })));
  const groups = [...new Set(members.map(({ group }) => group))].map((group) => {
    const inGroup = (_: unknown, index: number) => members[index].group === group;
    const models = members.filter(inGroup).map(({ model }) => model);
    return scope.call('decode', { models, logits: logits.filter(inGroup), scheme, temperature, decoder });
  });
  return uniteEntities(await Promise.all(groups));
}

export function nativeBackend(network: Network, settings: ScopeSettings, mostTokens?: number): Backend {
  return (sequences, decoder) =>
    EngineScope.run(settings, async (scope) =>
      decodeMembers(scope, network, await encodeMembers(scope, network, sequences, mostTokens), decoder),
    );
}
