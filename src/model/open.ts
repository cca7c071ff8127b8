// From a name to a model in the engine.
import { type ModelSpec, type NewHead, readModel, withCrfWeights } from '../pretrained/index.js';
import {
  describeEngine,
  encodeMembers,
  type Network,
  type Precision,
  resolveDevice,
  EngineScope,
} from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { emitWarning, readWordList } from '../formats/index.js';
import { outsideOf } from '../formats/tags.js';
import type { Reader } from '../pipeline/blocks.js';
import { type Conventions, probeConventions } from '../tasks/tagging/conventions.js';
import { Rules } from '../tasks/tagging/rules.js';
import { buildScheme, type Scheme, schemeOfLabels } from '../pipeline/scheme.js';
import { DEFAULT_MARKERS } from '../pipeline/segments.js';
import type { Sequences } from '../pipeline/sequences.js';
import { TokenizerThread } from '../pipeline/tokenizer-thread.js';
import type { LoadOptions, WordList } from './options.js';
import type { AnyState, Description, ModelState } from './state.js';

const MOST_TAGS = 4096;

export async function listedPhrases(list: WordList, signal: AbortSignal | undefined) {
  return typeof list === 'string' ? readWordList(list, signal) : list.map((row) => ({ ...row, origin: {} }));
}

export async function openRules(
  list: WordList | false | undefined,
  { spec, scheme }: Pick<AnyState, 'spec' | 'scheme'>,
  signal: AbortSignal | undefined,
): Promise<Rules | undefined> {
  if (!list) return undefined;
  if (spec.task !== 'tagging') {
    throw new AcclimateError(
      'WRONG_TASK',
      'Rules label spans, and this model is a classifier. Leave them out.',
    );
  }
  return new Rules(await listedPhrases(list, signal), scheme.types);
}

/** A precision that the processor has no kernels for would otherwise pass for one that gained nothing. */
export async function warnOfPrecision(
  device: string,
  precision: Precision | undefined,
  warn = emitWarning,
): Promise<void> {
  if (device !== 'cpu' || !precision || (await describeEngine()).matrixKernels[precision]) return;
  warn(`This processor has no instructions for ${precision}, so fp32 is used.`);
}

export function checkKind({ task, labels }: Description, options: LoadOptions): void {
  const [kind, foreign] =
    task === 'tagging' ? ['tagger', ['markers'] as const] : ['classifier', ['units', 'scheme'] as const];
  const given = foreign.find((name) => options[name] !== undefined);
  if (given)
    throw new AcclimateError('OPTION_INVALID', `The option "${given}" is not for a ${kind}. Leave it out.`);
  if (task === 'tagging' && labels.length > MOST_TAGS) {
    throw new AcclimateError(
      'LIMIT_EXCEEDED',
      `The model has ${labels.length} tags, and the limit is ${MOST_TAGS}.`,
    );
  }
}

/** A classifier is never decoded as a chain, so one tag serves, however many labels it has. */
export function schemeFor(
  { task, labels, outside }: Pick<ModelSpec, 'task' | 'labels' | 'outside'>,
  name: Scheme['name'],
): Scheme {
  return buildScheme(task === 'tagging' ? labels : labels.slice(0, 1), name, outside);
}

/** Undefined where only the model's answers can tell. */
export function statedOutside({ labels, manifest }: Pick<Description, 'labels' | 'manifest'>) {
  const saved = manifest?.outside;
  // Labels may have been renamed since.
  const holds = saved === null || (saved !== undefined && labels.includes(saved));
  return holds && !labels.includes('O') ? saved : outsideOf(labels);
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

async function conventionsOf(
  scope: EngineScope,
  { labels, manifest, architecture: { maxTokens }, bare, tokenizer: files }: ModelSpec,
  { members }: Pick<Network, 'members'>,
  tokenizer: TokenizerThread,
  options: LoadOptions,
): Promise<Conventions> {
  const units = options.units ?? manifest?.units;
  const scheme = options.scheme ?? manifest?.scheme;
  const outside = statedOutside({ labels, manifest });
  if (units && scheme && outside !== undefined) return { units, scheme, outside };
  const first = { members: members.slice(0, 1), sharedDepth: 0, precision: undefined };
  const logitsOf = async (sequences: Sequences) => {
    const [logits] = await encodeMembers(scope, first, sequences);
    return scope.call('readLogits', { logits });
  };
  const found: Conventions = bare
    ? { units: 'words', scheme: schemeOfLabels(labels), outside: null }
    : await probeConventions({ labels, files, tokenizer, maxTokens, logitsOf });
  return {
    units: units ?? found.units,
    scheme: scheme ?? found.scheme,
    outside: outside === undefined ? found.outside : outside,
  };
}

export async function readerOf(
  { task, manifest, architecture: { maxTokens } }: Description,
  tokenizer: TokenizerThread,
  units: Reader['units'],
  options: LoadOptions,
): Promise<Reader> {
  const given = options.markers ?? manifest?.markers;
  // A model that has tokens for the markers was trained on targets.
  const { tokenCounts } = await tokenizer.tokenize({
    segments: DEFAULT_MARKERS.map((text) => ({ text })),
    maxTokens,
  });
  return {
    task,
    cuts: 2,
    tokenizer,
    units,
    maxTokens: Math.min(maxTokens, manifest?.maxTokens ?? maxTokens),
    markers: given ?? DEFAULT_MARKERS,
    needsTarget: given !== undefined || tokenCounts.every((count) => count === 3 && maxTokens > 3),
    targetSentence: manifest?.targetSentence ?? false,
    ...(manifest?.respaced && { respaced: true }),
    ...(manifest?.runOn && { runOn: manifest.runOn }),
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
  const { task, manifest } = spec;
  const tokenizer = new TokenizerThread(spec.tokenizer);
  tokenizer.size().catch(() => undefined);
  try {
    const device = await resolving;
    await warnOfPrecision(device, precision);
    return await EngineScope.run({ threads, signal }, async (scope) => {
      const loaded = await loadMembers(scope, spec, device, options.seed ?? 0);
      const conventions =
        task === 'tagging' ? await conventionsOf(scope, spec, loaded, tokenizer, options) : undefined;
      const reader = await readerOf(spec, tokenizer, conventions?.units, options);
      spec.outside = conventions?.outside;
      const scheme = schemeFor(spec, conventions?.scheme ?? 'plain');
      const rules = await openRules(options.rules ?? spec.rulesFile, { spec, scheme }, signal);
      const network: Network = {
        ...loaded,
        task,
        precision,
        temperature: manifest?.temperature ?? 1,
        scheme: scope.keep(await scope.make('createScheme', scheme.tables)),
      };
      for (const { model } of loaded.members) scope.keep(model);
      const { source = spec.source, method, settings, seed } = manifest ?? {};
      return {
        spec,
        reader,
        scheme,
        network,
        device,
        threads,
        rules,
        origin: { source, method, settings, seed },
      };
    });
  } catch (error) {
    await tokenizer.release();
    throw error;
  }
}
