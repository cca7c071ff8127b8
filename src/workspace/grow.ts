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

/** Lends `work` the source, with these types or classes, and grown to fit the gold. */
export async function withGrown<T>(
  scope: EngineScope,
  source: ModelState,
  { units: givenUnits, ...gold }: Growth,
  seed: number,
  work: (grown: ModelState) => Promise<T>,
): Promise<T> {
  const { task, rules } = source;
  const { architecture, encoder, bare, outside } = source.spec;
  const labels = outputsFor(source, gold.names);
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
  const kept = rules?.list.filter(({ label }) => label === OUTSIDE || labelling.names.includes(label)) ?? [];
  const tokenizer = tokens.length === 0 ? source.reader.tokenizer.share() : new TokenizerThread(files);
  try {
    return await work({
      ...source,
      ...labelling,
      spec,
      network,
      rules: rules && new Rules(kept, labelling.names, rules.cuts),
      reader: { ...readerFor(source.reader, gold.documents, bare), tokenizer, units },
    });
  } finally {
    await tokenizer.release();
  }
}
