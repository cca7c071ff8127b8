import { z } from 'zod';
import { encodeMembers, EngineScope } from '../engine/index.js';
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
import { selectDiverse } from '../methods/selection.js';
import { modelSchema, withModel } from '../model/lend.js';
import type { Model } from '../model/model.js';
import { type LoadOptions, loadShape } from '../model/options.js';
import { predictDocuments, withRules } from '../model/predict.js';
import type { ModelState } from '../model/state.js';
import { sum } from '../numbers.js';
import { parseOptions } from '../options.js';
import { readBlocks } from '../pipeline/blocks.js';
import { type Control, startStage } from '../progress.js';
import { Random } from '../random.js';
import type { Candidate } from '../tasks/index.js';
import type { Document, Suggestion } from '../text/document.js';
import { hasLabels } from '../text/labels.js';
import { Offsets } from '../text/offsets.js';
import { splitSentences } from '../text/sentences.js';
import { count, seedSchema } from '../training/settings.js';
import { sampleDocuments } from '../workspace/sample.js';

export interface SuggestOptions extends LoadOptions, InputOptions {
  model: string | Model;
  /** Its labels, if any, are never read. */
  data: Data;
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
  sampleTokens: count.default(200_000),
  seed: seedSchema.default(0),
  ...inputShape,
  ...loadShape,
};

const schema = z.strictObject({ model: modelSchema, data: dataSchema, ...suggestShape });

const contentOf = ({ text, target }: Document) => JSON.stringify([text, target?.start, target?.end]);

/** A tagger's gold may be whole documents, while its suggestions are their sentences. */
function labelledContents(document: Document): string[] {
  const { text, spans } = document;
  if (!spans) return hasLabels(document) ? [contentOf(document)] : [];
  const sentences = Array.from(splitSentences(text), ({ start, end }) => text.slice(start, end));
  return [text, ...sentences].map((part) => contentOf({ ...document, text: part }));
}

async function weigh(
  state: ModelState,
  pool: Document[],
  { signal, onProgress }: Control,
): Promise<Map<Document, Candidate>> {
  const { network, reader, task, threads } = state;
  const advance = startStage({ onProgress }, 'predict', sum(pool.map(({ text }) => text.length)));
  const candidates = new Map<Document, Candidate>();
  for await (const block of readBlocks(pool, reader)) {
    const logits = await EngineScope.run({ threads, signal }, async (scope) => {
      const handles = await encodeMembers(scope, network, block.tokenized);
      return Promise.all(handles.map((own) => scope.call('readLogits', { logits: own })));
    });
    for (const [document, candidate] of task.doubts(state, block, logits))
      candidates.set(document, candidate);
    advance(sum(block.parts.map(({ document, last }) => (last ? document.text.length : 0))));
  }
  return candidates;
}

async function mostUseful(
  state: ModelState,
  pool: Document[],
  n: number,
  control: Control,
): Promise<Document[]> {
  const distinct = [
    ...new Map(pool.toReversed().map((document) => [contentOf(document), document])).values(),
  ].reverse();
  const candidates = await weigh(state, distinct, control);
  const documents = [...candidates.keys()];
  return (await selectDiverse([...candidates.values()], n, control.signal)).map((index) => documents[index]);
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
  const { model, data, n, random, labelled, sampleTokens, seed, ...options } = parseOptions(schema, given);
  const { signal, onProgress } = options;
  const reading = readOptionsOf(options);
  const gold = labelled === undefined ? [] : await readAll(labelled, { ...reading, format: undefined });
  const done = new Set(gold.flatMap(labelledContents));

  return withModel(model, options, async (state) => {
    const sampling = { tokens: sampleTokens, seed, mostSentenceTokens: null };
    const offsets = new WeakMap<Document['origin'], Offsets>();
    const documents = keepingOffsets(readDocuments(data, { ...reading, ignoreLabels: true }), offsets);
    const sample = await sampleDocuments(documents, state.reader, sampling, startStage(options, 'read'));
    const places = new Map(sample.documents.map((document, index) => [document, sample.places[index]]));
    const pool = sample.documents.filter(
      (document) => /\S/.test(document.text) && !done.has(contentOf(document)),
    );
    if (pool.length === 0)
      throw new AcclimateError('EMPTY_CORPUS', 'The data holds no unlabelled text. Check the paths.');

    const drawn = () =>
      Array.from(new Random(seed).shuffled([...pool.keys()]).subarray(0, n), (index) => pool[index]);
    const chosen = random ? drawn() : await mostUseful(state, pool, n, { signal, onProgress });
    if (chosen.length < n)
      emitWarning(
        `There are only ${chosen.length} inputs to suggest. Give more text, or raise sampleTokens.`,
      );

    const rows: PlacedSuggestion[] = [];
    for await (const row of predictDocuments(state, chosen, { signal })) {
      const { document, prediction } = withRules(row, state.rules);
      const { id, text, target } = document;
      const { start = 0, whole = true } = places.get(document) ?? {};
      const { id: _, scores, ...suggested } = { scores: undefined, ...prediction };
      const sourceOffset = offsets.get(document.origin)?.fromIndex(start) ?? start;
      rows.push({
        id: whole ? id : `${id}@${sourceOffset}`,
        text,
        ...(target && { target }),
        source: { id, start },
        sourceOffset,
        suggested,
      });
    }
    return { rows, labels: state.names };
  });
}

/** The sentences that are most worth labelling, the most useful first, each with the model's guess. */
export async function suggest(given: SuggestOptions): Promise<Suggestion[]> {
  return (await findSuggestions(given)).rows.map(({ sourceOffset, ...row }) => row);
}
