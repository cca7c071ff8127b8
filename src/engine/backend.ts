import type { Backend } from '../pipeline/backend.js';
import type { Sequences } from '../pipeline/sequences.js';
import type { Handle } from './commands.js';
import { Session, type SessionSettings } from './session.js';

/** At a time, when nothing is learned. */
export const INFERENCE_TOKENS = 4096;

/** A model as the engine holds it. */
export interface Network {
  model: Handle<'model'>;
  scheme: Handle<'scheme'>;
  temperature: number;
}

export function countFrom(first: number, count: number): Int32Array {
  return Int32Array.from({ length: count }, (_, index) => first + index);
}

async function encode(session: Session, model: Handle<'model'>, sequences: Sequences) {
  const corpus = await session.make('createCorpus', {});
  await session.call('extendCorpus', { corpus, sequences });
  const all = countFrom(0, sequences.tokenCounts.length);
  return session.make('encode', { model, corpus, sequences: all, mostTokens: INFERENCE_TOKENS });
}

export function computeLogits(model: Handle<'model'>, sequences: Sequences, settings: SessionSettings) {
  return Session.run({ ...settings, urgent: true }, async (session) =>
    session.call('readTensor', { logits: await encode(session, model, sequences) }),
  );
}

export function nativeBackend(network: Network, settings: SessionSettings): Backend {
  return {
    logits: (sequences) => computeLogits(network.model, sequences, settings),
    tag: (sequences, decoder) =>
      Session.run({ ...settings, urgent: true }, async (session) =>
        session.call('decode', {
          ...network,
          decoder,
          logits: await encode(session, network.model, sequences),
        }),
      ),
  };
}
