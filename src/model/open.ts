// From a name to a model in the engine.
import { type Checkpoint, type NewHead, openCheckpoint, withCrfWeights } from '../checkpoint/index.js';
import {
  describeEngine,
  encodeMembers,
  type Network,
  type Precision,
  resolveDevice,
  Session,
} from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { emitWarning, readWordList } from '../formats/index.js';
import { outsideOf } from '../formats/tags.js';
import type { Reader } from '../pipeline/blocks.js';
import { type Conventions, probeConventions } from '../pipeline/conventions.js';
import { Rules } from '../pipeline/rules.js';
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
  { checkpoint, scheme }: Pick<AnyState, 'checkpoint' | 'scheme'>,
  signal: AbortSignal | undefined,
): Promise<Rules | undefined> {
  if (!list) return undefined;
  if (checkpoint.task !== 'tagging') {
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
  { task, labels, outside }: Pick<Checkpoint, 'task' | 'labels' | 'outside'>,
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

async function loadMembers(session: Session, checkpoint: Checkpoint, device: string, seed: number) {
  const { architecture } = checkpoint;
  const listed = checkpoint.members.length > 0 ? checkpoint.members : [{ ...checkpoint, group: 0 }];
  const members: Network['members'] = [];
  let sharedDepth = architecture.layers + 1;
  for (const { weights, crf, group } of listed) {
    const model = await withCrfWeights(crf, architecture, (more) =>
      session.make('loadModel', { architecture, weights: [...weights, ...more], device, seed }),
    );
    if (members.length > 0) {
      sharedDepth = Math.min(
        sharedDepth,
        await session.call('shareStages', { model, other: members[0].model }),
      );
    }
    members.push({ model, group });
  }
  return { members, sharedDepth };
}

async function conventionsOf(
  session: Session,
  { labels, manifest, architecture: { maxTokens }, bare, tokenizer: files }: Checkpoint,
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
    const [logits] = await encodeMembers(session, first, sequences);
    return session.call('readLogits', { logits });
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
  const checkpoint = await openCheckpoint(name, options);
  checkKind(checkpoint, options);
  const { task, manifest } = checkpoint;
  const tokenizer = new TokenizerThread(checkpoint.tokenizer);
  tokenizer.size().catch(() => undefined);
  try {
    const device = await resolving;
    await warnOfPrecision(device, precision);
    return await Session.run({ threads, signal }, async (session) => {
      const loaded = await loadMembers(session, checkpoint, device, options.seed ?? 0);
      const conventions =
        task === 'tagging' ? await conventionsOf(session, checkpoint, loaded, tokenizer, options) : undefined;
      const reader = await readerOf(checkpoint, tokenizer, conventions?.units, options);
      checkpoint.outside = conventions?.outside;
      const scheme = schemeFor(checkpoint, conventions?.scheme ?? 'plain');
      const rules = await openRules(options.rules ?? checkpoint.rulesFile, { checkpoint, scheme }, signal);
      const network: Network = {
        ...loaded,
        task,
        precision,
        temperature: manifest?.temperature ?? 1,
        scheme: session.keep(await session.make('createScheme', scheme.tables)),
      };
      for (const { model } of loaded.members) session.keep(model);
      const { source = checkpoint.source, method, settings, seed } = manifest ?? {};
      return {
        checkpoint,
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
