// What a model needs before it can be trained on some gold: a head, more labels, marker tokens, or finer units.
import type { EngineScope } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import type { ModelState } from '../model/state.js';
import { hasTarget } from '../pipeline/segments.js';
import type { UnitKind } from '../pipeline/sequences.js';
import { TokenizerThread } from '../pipeline/tokenizer-thread.js';
import { architectureFor, withAddedTokens } from '../pretrained/index.js';
import type { Document } from '../text/document.js';
import { readerFor } from './habits.js';

/** A bare encoder's markers become tokens. A trained model's stay as it learned them. */
async function newTokens({ spec, reader }: ModelState, documents: Document[]) {
  const { tokenizer, markers, maxTokens } = reader;
  const marked = !reader.units && documents.some((document) => hasTarget(document, markers));
  if (!spec.bare || !marked) return [];
  const tokens = [];
  for (const text of new Set(markers)) {
    const pieces = (await tokenizer.tokenize({ segments: [{ text }], maxTokens })).tokens.slice(1, -1);
    if (pieces.length > 1) tokens.push({ text, pieces: [...pieces] });
  }
  return tokens;
}

/** Lends `work` the source, grown to fit the gold. `added` are the gold's labels that it lacks. */
export async function withGrown<T>(
  scope: EngineScope,
  source: ModelState,
  gold: { documents: Document[]; added: string[] },
  { units: givenUnits, seed }: { units: UnitKind | undefined; seed: number },
  work: (grown: ModelState) => Promise<T>,
): Promise<T> {
  const { task } = source;
  const { architecture, encoder, bare, outside } = source.spec;
  const labels = task.withNames(source.spec.labels, bare ? [] : gold.added, source.scheme.name);
  if (labels.length < 2)
    throw new AcclimateError(
      'NOTHING_TO_LEARN',
      `The gold has ${task.words.tooFew}. Give examples of each label.`,
    );
  const labelling = task.labelling(labels, { scheme: source.scheme.name, outside });
  const tokens = await newTokens(source, gold.documents);
  const firstId = await source.reader.tokenizer.size();
  const files =
    tokens.length === 0
      ? source.spec.tokenizer
      : withAddedTokens(
          source.spec.tokenizer,
          tokens.map(({ text }) => text),
          firstId,
        );
  const { vocabulary } = files;
  const settings = { ...encoder, vocab_size: vocabulary };
  const grown = architectureFor({ encoder: settings }, task.name, labels.length);
  const spec = {
    ...source.spec,
    labels,
    tokenizer: files,
    architecture: grown,
    encoder: settings,
  };
  // A table with spare rows has some for the new tokens already.
  const rows = tokens.slice(tokens.length - (vocabulary - architecture.vocabulary));
  const model = await scope.make('growModel', {
    model: source.network.members[0].model,
    architecture: grown,
    origins: labels.map((label) => source.spec.labels.indexOf(label)),
    tokens: rows,
    seed,
  });
  const network = {
    ...source.network,
    members: [{ model, group: 0 }],
    scheme: await scope.make('createScheme', labelling.scheme.tables),
  };
  const units =
    (bare && !givenUnits && (await task.unitsFor?.(source, gold.documents))) || source.reader.units;
  const tokenizer = tokens.length === 0 ? source.reader.tokenizer.share() : new TokenizerThread(files);
  try {
    return await work({
      ...source,
      ...labelling,
      spec,
      network,
      reader: { ...readerFor(source.reader, gold.documents, bare), tokenizer, units },
    });
  } finally {
    await tokenizer.release();
  }
}
