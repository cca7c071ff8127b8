import { z } from 'zod';
import { AcclimateError, emitWarning } from '../errors.js';
import {
  type Data,
  dataSchema,
  type InputOptions,
  inputShape,
  readAll,
  readDocuments,
  readOptionsOf,
} from '../formats/index.js';
import type { PlacedSuggestion } from '../formats/suggestions.js';
import { mostUseful, POOL_TOKENS, withoutLabelled } from '../methods/useful.js';
import { modelSchema, taskSchema, withModel } from '../model/lend.js';
import type { Model } from '../model/model.js';
import { type LoadOptions, loadShape } from '../model/options.js';
import { predictDocuments, withRules } from '../model/predict.js';
import { parseOptions } from '../options.js';
import { startStage } from '../progress.js';
import { Random } from '../random.js';
import { TASKS } from '../tasks/index.js';
import type { Document, Prediction, Suggestion, TaskName } from '../text/document.js';
import { Offsets } from '../text/offsets.js';
import { count, seedSchema } from '../training/settings.js';
import { headFor, labelSetSchema, namesWanted, respelled } from '../workspace/label-set.js';
import { sampleDocuments } from '../workspace/sample.js';

export interface SuggestOptions extends LoadOptions, InputOptions {
  model: string | Model;
  /** Its labels, if any, are never read. */
  data: Data;
  /** All the types or classes that are wanted, if not the model's. A bare encoder needs them. */
  labelSet?: readonly string[] | undefined;
  /** Of a bare encoder: tagging by default. */
  task?: TaskName | undefined;
  /** How many to suggest: 96 by default. */
  n?: number | undefined;
  /** Draws evenly, for a fair test set. */
  random?: boolean | undefined;
  /** Texts that are labelled already, and so are not suggested. */
  labelled?: Data | undefined;
  /** The size of the seeded sample from which it chooses. */
  sampleTokens?: number | undefined;
  seed?: number | undefined;
}

/** @internal */
export const suggestShape = {
  n: count.default(96),
  random: z.boolean().default(false),
  labelled: dataSchema.optional(),
  sampleTokens: count.default(POOL_TOKENS),
  labelSet: labelSetSchema.optional(),
  task: taskSchema,
  seed: seedSchema.default(0),
  ...inputShape,
  ...loadShape,
};

const schema = z.strictObject({ model: modelSchema, data: dataSchema, ...suggestShape });

/** Without what is not `wanted`. A classifier that has none of those classes guesses nothing. */
function guessOf({ id, ...prediction }: Prediction, wanted: readonly string[]): Suggestion['suggested'] {
  if ('spans' in prediction) return { spans: prediction.spans.filter(({ label }) => wanted.includes(label)) };
  if ('labels' in prediction) return { labels: prediction.labels.filter((label) => wanted.includes(label)) };
  return wanted.includes(prediction.label)
    ? { label: prediction.label, score: prediction.score }
    : { label: '', score: 0 };
}

/** A sampled sentence keeps only its document's `origin`, so that is the key to the document's offsets. */
async function* keepingOffsets(
  documents: AsyncIterable<Document>,
  offsets: WeakMap<Document['origin'], Offsets>,
) {
  for await (const document of documents) {
    offsets.set(document.origin, new Offsets(document.text));
    yield document;
  }
}

/**
 * `suggest`, with what the files need besides.
 * @internal
 */
export async function findSuggestions(
  given: SuggestOptions,
): Promise<{ rows: PlacedSuggestion[]; labels: readonly string[] }> {
  const { model, data, n, random, labelled, sampleTokens, seed, labelSet, ...options } = parseOptions(
    schema,
    given,
  );
  const { signal, onProgress } = options;
  const reading = readOptionsOf(options);
  const gold = labelled === undefined ? [] : await readAll(labelled, { ...reading, format: undefined });
  const newHead = labelSet && headFor(TASKS[options.task ?? 'tagging'], options.scheme);

  return withModel(model, { ...options, newHead }, async (loaded) => {
    const names = labelSet ? namesWanted(labelSet, loaded.task) : loaded.names;
    const state = respelled(loaded, names);
    const sampling = { tokens: sampleTokens, seed, mostSentenceTokens: null };
    const offsets = new WeakMap<Document['origin'], Offsets>();
    const documents = keepingOffsets(readDocuments(data, { ...reading, ignoreLabels: true }), offsets);
    const sample = await sampleDocuments(documents, state.reader, sampling, startStage(options, 'read'));
    const places = new Map(sample.documents.map((document, index) => [document, sample.places[index]]));
    const pool = withoutLabelled(sample.documents, gold);
    if (pool.length === 0)
      throw new AcclimateError('EMPTY_CORPUS', 'The data holds no unlabelled text. Check the paths.');

    const drawn = () =>
      Array.from(new Random(seed).shuffled([...pool.keys()]).subarray(0, n), (index) => pool[index]);
    const chosen = random ? drawn() : await mostUseful(state, names, pool, n, { signal, onProgress });
    if (chosen.length < n)
      emitWarning(
        `There are only ${chosen.length} inputs to suggest. Give more text, or raise sampleTokens.`,
      );

    const rows: PlacedSuggestion[] = [];
    for await (const row of predictDocuments(state, chosen, { signal })) {
      const { document, prediction } = withRules(row, state.rules);
      const { id, text, target } = document;
      const { start = 0, whole = true } = places.get(document) ?? {};
      const sourceOffset = offsets.get(document.origin)?.fromIndex(start) ?? start;
      rows.push({
        id: whole ? id : `${id}@${sourceOffset}`,
        text,
        ...(target && { target }),
        source: { id, start },
        sourceOffset,
        suggested: guessOf(prediction, state.spec.bare ? [] : names),
      });
    }
    return { rows, labels: names };
  });
}

/** The sentences that are most worth labelling, the most useful first, each with the model's guess. */
export async function suggest(given: SuggestOptions): Promise<Suggestion[]> {
  return (await findSuggestions(given)).rows.map(({ sourceOffset, ...row }) => row);
}
