// All that depends on the task. Each has a folder here, and nothing outside asks which one it is.
import type { EngineScope, Handle, Network, Term } from '../engine/index.js';
import type { Warn } from '../errors.js';
import type { Output } from '../pipeline/backend.js';
import type { Reader, TextBlock } from '../pipeline/blocks.js';
import type { Scheme, SchemeName } from '../pipeline/scheme.js';
import type { Segment, Tokenized, UnitKind } from '../pipeline/sequences.js';
import type { Manifest, TokenizerFiles } from '../pretrained/index.js';
import type { Scorer, ScorerOptions } from '../scoring/index.js';
import type { Document, Predicted, TaskName } from '../text/document.js';
import type { Labels } from '../text/labels.js';
import type { Candidate } from './doubt.js';
import type { Hint, Hints } from './hints.js';
import type { Conventions, Probed } from './tagging/conventions.js';

/** A model's outputs, as its task reads them. */
export interface Labelling {
  /** What it predicts: entity types, classes or labels. */
  names: readonly string[];
  /** Which tags may follow which. Outputs that are no tags have a plain one. */
  scheme: Scheme;
  /** From what probability each of several labels holds. */
  thresholds?: Record<string, number> | undefined;
}

export interface Labeller extends Labelling {
  reader: Reader;
}

/** Turns the outputs on a run of blocks into predictions. Gives those of the documents that end in each block. */
export type Assemble = (block: TextBlock, output: Output) => Predicted[];

export interface Finding {
  /** The same for the same entity, or the same label of the same input. */
  key: number;
  sentence: number;
  /** An index into the model's names. */
  label: number;
  score: number;
}

/** The engine's objects that a term is made for. */
export interface TermContext extends Labelling {
  scope: EngineScope;
  model: Handle<'model'>;
  corpus: Handle<'corpus'>;
  /** How many the corpus has. */
  sequences: number;
  store: Handle<'store'>;
  network: Network;
  /** Is told of gold that cannot be learned as it is. */
  warn?: Warn | undefined;
}

export type StoredBlock = TextBlock & { sequences: Int32Array };

export interface Task {
  readonly name: TaskName;
  readonly kind: 'tagger' | 'classifier' | 'multi-label';
  /** For messages and the report. */
  readonly words: Record<
    'model' | 'unit' | 'gold' | 'formats' | 'tooFew' | 'fit' | 'hints' | 'methods',
    string
  > & {
    answers: [one: string, many: string];
  };
  /** Every input has one answer, so what counts is each class's share, and not their number. */
  readonly exclusive: boolean;
  /** The options of loading that are not for it. */
  readonly foreignOptions: readonly ('units' | 'scheme' | 'markers')[];

  // The model.
  /** A head's `outputs`, with those that new names need. */
  withNames(outputs: readonly string[], names: readonly string[], scheme?: SchemeName): string[];
  /** What an output stands for, unless that is nothing. */
  nameOf(model: Labelling, output: number): string | undefined;
  labelling(outputs: readonly string[], conventions?: Partial<Conventions>): Labelling;
  /** How a model was trained to be read, where its files do not say. */
  probe?: (model: Probed) => Promise<Conventions>;
  /** Its tokenizer's files, where they must change to give the tokens that it was trained on. */
  probeTokens?(model: Probed): Promise<TokenizerFiles | undefined>;
  /** What a new head should label, to fit this gold. */
  unitsFor?(model: Labeller, gold: Document[]): Promise<UnitKind>;
  /** Its part of acclimate.json. */
  saved(model: Labeller): Partial<Manifest>;

  // From gold to targets.
  /** What a document or a prediction says for this task, if anything. */
  labelsOf(said: Labels & Partial<Pick<Document, 'origin'>>): Labels | undefined;
  /** Gold, with whatever of `found` does not contradict it. */
  filled(gold: Labels, found: Labels): Labels;
  /** Without what the shared task leaves out. `known` are the model's names. */
  trainable?(gold: Document[], known: readonly string[], adding: boolean, warn: Warn): Document[];
  /** Warns of gold that the model could never give. */
  checkGold?(gold: readonly Document[], reader: Reader, warn: Warn, signal?: AbortSignal): Promise<void>;
  term(context: TermContext, blocks: StoredBlock[]): Promise<Term>;

  // From logits to predictions.
  assembler(model: Labelling): Assemble;
  /** The same without the text, for counting. */
  findings(
    model: Labelling,
    sequences: Pick<Tokenized, 'sequenceCounts' | 'unitCounts'>,
    output: Output,
  ): Finding[];

  // Scores.
  scorer(options: ScorerOptions): Scorer;
  /** From 0 to 1, how well a model has learned this gold. Undefined if it has nothing to learn. */
  fitOn(rows: { document: Document; prediction: Labels }[]): number | undefined;
  /** The thresholds that score best on held-out gold. */
  thresholdsOn?(rows: Predicted[], options: ScorerOptions): Labelling['thresholds'];

  // Hints and doubt.
  /** Those that act on a sentence, or on an input. */
  hintsOn(hints: Hints, segment: Segment): Hint[];
  /** The `labels` of a row, as the hints correct them. */
  hinted(
    hints: Hints,
    model: Labeller,
    row: Predicted,
    labels: Labels,
    onMatch: (hint: Hint) => void,
  ): Labels;
  /** `logits` are each member's. Each document must be one segment. */
  doubts(model: Labelling, block: TextBlock, logits: Float32Array[]): Iterable<[Document, Candidate]>;
}
