// How a model reads text and names its outputs, whichever backend runs it.
import { AcclimateError } from '../errors.js';
import { readWordList } from '../formats/index.js';
import { outsideOf } from '../formats/tags.js';
import type { Reader } from '../pipeline/blocks.js';
import { DEFAULT_MARKERS } from '../pipeline/segments.js';
import type { TokenizerThread } from '../pipeline/tokenizer-thread.js';
import { type Conventions, type Labeller, Rules, type Task, TASKS } from '../tasks/index.js';
import type { LoadOptions, WordList } from './options.js';
import type { Description, Shared } from './state.js';

export async function listedPhrases(list: WordList, signal: AbortSignal | undefined) {
  return typeof list === 'string' ? readWordList(list, signal) : list.map((row) => ({ ...row, origin: {} }));
}

export async function openRules(
  list: WordList | false | undefined,
  { task, names, reader }: Labeller & { task: Task },
  signal: AbortSignal | undefined,
): Promise<Rules | undefined> {
  if (!list) return undefined;
  if (reader.units) return new Rules(await listedPhrases(list, signal), names, reader.cuts);
  throw new AcclimateError(
    'WRONG_TASK',
    `Rules label spans, and this model is a ${task.words.model}. Leave them out.`,
  );
}

/** Before the weights are read. */
export function checkKind({ task: name, labels }: Description, options: LoadOptions): void {
  const task = TASKS[name];
  const given = task.foreignOptions.find((option) => options[option] !== undefined);
  if (given)
    throw new AcclimateError(
      'OPTION_INVALID',
      `The option "${given}" is not for a ${task.words.model}. Leave it out.`,
    );
  task.labelling(labels);
}

/** What the options and a tagger's files say. The rest only its answers can tell. */
export function statedConventions(
  { labels, manifest }: Description,
  options: LoadOptions,
): Partial<Conventions> {
  const saved = manifest?.outside;
  // Labels may have been renamed since.
  const holds = saved === null || (saved !== undefined && labels.includes(saved));
  return {
    units: options.units ?? manifest?.units,
    scheme: options.scheme ?? manifest?.scheme,
    outside: holds && !labels.includes('O') ? saved : outsideOf(labels),
  };
}

/** `conventions` are a token head's. */
export async function openReading(
  spec: Description,
  tokenizer: TokenizerThread,
  conventions: Partial<Conventions> | undefined,
  options: LoadOptions,
): Promise<Omit<Shared, 'spec' | 'device' | 'threads'>> {
  const {
    manifest,
    architecture: { maxTokens },
  } = spec;
  const given = options.markers ?? manifest?.markers;
  // A model that has tokens for the markers was trained on targets.
  const { tokenCounts } = await tokenizer.tokenize({
    segments: DEFAULT_MARKERS.map((text) => ({ text })),
    maxTokens,
  });
  const reader: Reader = {
    cuts: 2,
    tokenizer,
    units: conventions && (conventions.units ?? 'words'),
    maxTokens: Math.min(maxTokens, manifest?.maxTokens ?? maxTokens),
    markers: given ?? DEFAULT_MARKERS,
    needsTarget: given !== undefined || tokenCounts.every((count) => count === 3 && maxTokens > 3),
    targetSentence: manifest?.targetSentence ?? false,
    ...(manifest?.respaced && { respaced: true }),
    ...(manifest?.runOn && { runOn: manifest.runOn }),
  };
  const task = TASKS[spec.task];
  const model = {
    task,
    reader,
    ...task.labelling(spec.labels, conventions),
    thresholds: manifest?.thresholds,
    calibration: manifest?.calibration,
  };
  return { ...model, rules: await openRules(options.rules, model, options.signal) };
}
