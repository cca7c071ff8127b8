// What a model needs before it can be trained on some gold: a head, other labels, marker tokens, or finer units.
import type { EngineScope } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import type { ModelState } from '../model/state.js';
import { hasTarget } from '../pipeline/segments.js';
import type { UnitKind } from '../pipeline/sequences.js';
import { TokenizerThread } from '../pipeline/tokenizer-thread.js';
import { architectureFor, withAddedTokens } from '../pretrained/index.js';
import { Rules } from '../tasks/index.js';
import type { Document } from '../text/document.js';
import { OUTSIDE } from '../text/labels.js';
import { readerFor } from './habits.js';

export interface Growth {
  documents: Document[];
  /** All the types or classes that it is to have. */
  names: readonly string[];
  /** Where the user has chosen them. */
  units: UnitKind | undefined;
}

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

/** The outputs that stand for wanted names, and then those that the new names need. */
function outputsFor(source: ModelState, names: readonly string[]): string[] {
  const { task, spec, scheme } = source;
  const [had, wanted] = [new Set(source.names), new Set(names)];
  const added = names.filter((name) => !had.has(name));
  return task.withNames(spec.labels, added, scheme.name).filter((_, index) => {
    const name = index < spec.labels.length ? task.nameOf(source, index) : undefined;
    return name === undefined || wanted.has(name);
  });
}

/** The source with these types or classes, and with any new `rows` of embeddings. `scope` owns its weights and scheme. */
export async function withNames(
  scope: EngineScope,
  source: ModelState,
  names: readonly string[],
  seed: number,
  rows: { pieces: number[] }[] = [],
): Promise<ModelState> {
  const { task, rules } = source;
  const labels = outputsFor(source, names);
  if (labels.length < 2)
    throw new AcclimateError(
      'NOTHING_TO_LEARN',
      `The gold has ${task.words.tooFew}. Give examples of each label.`,
    );
  const labelling = task.labelling(labels, { scheme: source.scheme.name, outside: source.spec.outside });
  const encoder = { ...source.spec.encoder, vocab_size: source.spec.tokenizer.vocabulary };
  const architecture = architectureFor({ encoder }, task.name, labels.length);
  const model = await scope.make('growModel', {
    model: source.network.members[0].model,
    architecture,
    origins: labels.map((label) => source.spec.labels.indexOf(label)),
    tokens: rows,
    seed,
  });
  const scheme = await scope.make('createScheme', labelling.scheme.tables);
  const kept = rules?.list.filter(({ label }) => label === OUTSIDE || labelling.names.includes(label)) ?? [];
  return {
    ...source,
    ...labelling,
    spec: { ...source.spec, labels, architecture, encoder },
    network: { ...source.network, members: [{ model, group: 0 }], scheme },
    rules: rules && new Rules(kept, labelling.names, rules.cuts),
  };
}

/** Lends `work` the source, with these types or classes, and grown to fit the gold. */
export async function withGrown<T>(
  scope: EngineScope,
  source: ModelState,
  { units: givenUnits, names, documents }: Growth,
  seed: number,
  work: (grown: ModelState) => Promise<T>,
): Promise<T> {
  const { spec, task, reader } = source;
  const tokens = await newTokens(source, documents);
  const texts = tokens.map(({ text }) => text);
  const files =
    texts.length === 0
      ? spec.tokenizer
      : withAddedTokens(spec.tokenizer, texts, await reader.tokenizer.size());
  // A table with spare rows has some for the new tokens already.
  const rows = tokens.slice(tokens.length - (files.vocabulary - spec.architecture.vocabulary));
  const grown = await withNames(scope, { ...source, spec: { ...spec, tokenizer: files } }, names, seed, rows);
  const units = (spec.bare && !givenUnits && (await task.unitsFor?.(source, documents))) || reader.units;
  const tokenizer = tokens.length === 0 ? reader.tokenizer.share() : new TokenizerThread(files);
  try {
    return await work({ ...grown, reader: { ...readerFor(reader, documents, spec.bare), tokenizer, units } });
  } finally {
    await tokenizer.release();
  }
}
