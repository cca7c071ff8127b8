// What a model needs before it can be trained on some gold: a head, more labels, marker tokens, or finer units.
import { architectureFor, type NewHead, type TaskName, withAddedTokens } from '../pretrained/index.js';
import type { EngineScope } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { checkKind, schemeFor } from '../model/open.js';
import type { ModelState } from '../model/state.js';
import { readBlocks } from '../pipeline/blocks.js';
import { goldConstraints } from '../tasks/tagging/constraints.js';
import { readerFor } from './habits.js';
import { OUTSIDE } from '../tasks/tagging/rules.js';
import { type SchemeName, tagsOf } from '../pipeline/scheme.js';
import { hasTarget } from '../pipeline/segments.js';
import type { UnitKind } from '../pipeline/sequences.js';
import { TokenizerThread } from '../pipeline/tokenizer-thread.js';
import type { Document, LabelledSpan } from '../text/document.js';

export function headFor(task: TaskName, labels: string[], scheme: SchemeName = 'bio'): NewHead {
  return { task, labels: task === 'tagging' ? [OUTSIDE, ...tagsOf(labels, scheme)] : labels };
}

/** Pieces, if words would miss more than one gold span in a hundred that pieces fit. */
async function unitsFor({ reader, scheme }: ModelState, documents: Document[]): Promise<UnitKind> {
  const fitting = { words: new Set<LabelledSpan>(), pieces: new Set<LabelledSpan>() };
  for (const units of ['words', 'pieces'] as const) {
    for await (const block of readBlocks(documents, { ...reader, units }))
      goldConstraints(block, scheme, fitting[units]);
  }
  return fitting.words.size < 0.99 * fitting.pieces.size ? 'pieces' : 'words';
}

/** A bare encoder's markers become tokens. A trained model's stay as it learned them. */
async function newTokens({ spec, reader }: ModelState, documents: Document[]) {
  const { tokenizer, markers, maxTokens } = reader;
  const marked = spec.task === 'classification' && documents.some((document) => hasTarget(document, markers));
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
  const { task, architecture, encoder, bare } = source.spec;
  const added = bare ? [] : gold.added;
  const labels = [
    ...source.spec.labels,
    ...(task === 'tagging' ? tagsOf(added, source.scheme.name, source.spec.labels) : added),
  ];
  if (labels.length < 2) {
    throw new AcclimateError(
      'NOTHING_TO_LEARN',
      `The gold has ${task === 'tagging' ? 'no entity' : 'only one class'}. Give examples of each label.`,
    );
  }
  checkKind({ ...source.spec, labels }, {});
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
  const grown = architectureFor({ encoder: settings }, task, labels.length);
  const spec = {
    ...source.spec,
    labels,
    tokenizer: files,
    architecture: grown,
    encoder: settings,
  };
  const scheme = schemeFor(spec, source.scheme.name);
  // A table with spare rows has some for the new tokens already.
  const rows = tokens.slice(tokens.length - (vocabulary - architecture.vocabulary));
  const model = await scope.make('growModel', {
    model: source.network.members[0].model,
    architecture: grown,
    tokens: rows,
    seed,
  });
  const network = {
    ...source.network,
    members: [{ model, group: 0 }],
    scheme: await scope.make('createScheme', scheme.tables),
  };
  const units =
    bare && task === 'tagging' && !givenUnits ? await unitsFor(source, gold.documents) : source.reader.units;
  const tokenizer = tokens.length === 0 ? source.reader.tokenizer.share() : new TokenizerThread(files);
  try {
    return await work({
      ...source,
      spec,
      scheme,
      network,
      reader: { ...readerFor(source.reader, gold.documents, bare), tokenizer, units },
    });
  } finally {
    await tokenizer.release();
  }
}
