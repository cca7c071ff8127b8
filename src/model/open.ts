// From a name to a model in the engine.
import {
  describeEngine,
  encodeMembers,
  EngineScope,
  type Network,
  type Precision,
  resolveDevice,
} from '../engine/index.js';
import { emitWarning } from '../errors.js';
import type { Sequences } from '../pipeline/sequences.js';
import { TokenizerThread } from '../pipeline/tokenizer-thread.js';
import { type ModelSpec, type NewHead, readModel, withCrfWeights } from '../pretrained/index.js';
import { type Conventions, type Probed, TASKS } from '../tasks/index.js';
import type { LoadOptions } from './options.js';
import { checkKind, openReading, statedConventions } from './reading.js';
import type { ModelState } from './state.js';

/** A precision that the processor has no kernels for would otherwise pass for one that gained nothing. */
export async function warnOfPrecision(
  device: string,
  precision: Precision | undefined,
  warn = emitWarning,
): Promise<void> {
  if (device !== 'cpu' || !precision || (await describeEngine()).matrixKernels[precision]) return;
  warn(`This processor has no instructions for ${precision}, so fp32 is used.`);
}

async function loadMembers(scope: EngineScope, spec: ModelSpec, device: string, seed: number) {
  const { architecture } = spec;
  const listed = spec.members.length > 0 ? spec.members : [{ ...spec, group: 0 }];
  const members: Network['members'] = [];
  let sharedDepth = architecture.layers + 1;
  for (const { weights, crf, group } of listed) {
    const model = await withCrfWeights(crf, architecture, (more) =>
      scope.make('loadModel', { architecture, weights: [...weights, ...more], device, seed }),
    );
    if (members.length > 0) {
      sharedDepth = Math.min(
        sharedDepth,
        await scope.call('shareStages', { model, other: members[0].model }),
      );
    }
    members.push({ model, group });
  }
  return { members, sharedDepth };
}

function probed(
  scope: EngineScope,
  { labels, tokenizer: files, architecture }: ModelSpec,
  members: Network['members'],
  tokenizer: TokenizerThread,
): Probed {
  const first = { members: members.slice(0, 1), sharedDepth: 0, precision: undefined };
  const logitsOf = async (sequences: Sequences) => {
    const [logits] = await encodeMembers(scope, first, sequences);
    return scope.call('readLogits', { logits });
  };
  return { labels, files, tokenizer, maxTokens: architecture.maxTokens, logitsOf };
}

async function conventionsOf(
  spec: ModelSpec,
  model: Probed,
  options: LoadOptions,
): Promise<Partial<Conventions> | undefined> {
  const { probe } = TASKS[spec.task];
  const { units, scheme, outside } = statedConventions(spec, options);
  if (!probe) return undefined;
  if (spec.bare || (units && scheme && outside !== undefined))
    return { units, scheme, outside: outside ?? null };
  const found = await probe(model);
  return {
    units: units ?? found.units,
    scheme: scheme ?? found.scheme,
    outside: outside === undefined ? found.outside : outside,
  };
}

export interface OpenOptions extends LoadOptions {
  newHead?: NewHead | undefined;
  /** Of a new head. */
  seed?: number | undefined;
}

export async function openModel(name: string, options: OpenOptions): Promise<ModelState> {
  const { threads, precision, signal } = options;
  // The engine links while the files are found, and the tokenizer is built while the weights load.
  const resolving = resolveDevice(options.device);
  resolving.catch(() => undefined);
  const spec = await readModel(name, options);
  checkKind(spec, options);
  const { manifest, architecture } = spec;
  let tokenizer = new TokenizerThread(spec.tokenizer);
  tokenizer.size().catch(() => undefined);
  try {
    const device = await resolving;
    await warnOfPrecision(device, precision);
    return await EngineScope.run({ threads, signal }, async (scope) => {
      const loaded = await loadMembers(scope, spec, device, options.seed ?? 0);
      const model = () => probed(scope, spec, loaded.members, tokenizer);
      const files = !manifest && !spec.bare && (await TASKS[spec.task].probeTokens?.(model()));
      if (files) {
        await tokenizer.release();
        tokenizer = new TokenizerThread((spec.tokenizer = files));
      }
      const conventions = await conventionsOf(spec, model(), options);
      const reading = await openReading(spec, tokenizer, conventions, {
        ...options,
        rules: options.rules ?? spec.rulesFile,
      });
      const network: Network = {
        ...loaded,
        reads: architecture.reads,
        precision,
        temperature: manifest?.temperature ?? 1,
        scheme: scope.keep(await scope.make('createScheme', reading.scheme.tables)),
      };
      for (const { model } of loaded.members) scope.keep(model);
      const { source = spec.source, method, settings, seed, profile } = manifest ?? {};
      const origin = { source, method, settings, seed, profile };
      return {
        ...reading,
        spec: { ...spec, outside: conventions?.outside },
        network,
        device,
        threads,
        origin,
      };
    });
  } catch (error) {
    await tokenizer.release();
    throw error;
  }
}
