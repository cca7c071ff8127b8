// What a method is given, and what it gives back.
import type { z } from 'zod';
import type { EngineScope, Handle, Precision } from '../engine/index.js';
import type { Warn } from '../errors.js';
import type { ModelState } from '../model/state.js';
import type { Reader } from '../pipeline/blocks.js';
import type { Advance } from '../progress.js';
import type { TaskName } from '../text/document.js';
import type { Schedule } from '../workspace/batches.js';
import type { Corpus, Outputs } from '../workspace/corpus.js';
import type { GoldSet } from '../workspace/gold-set.js';
import type { Workspace } from '../workspace/workspace.js';
import type { Bounds } from './bounds.js';
import type { Diagnostics, EpochReport } from './report.js';
import type { Journal } from './resume/journal.js';
import type { EnsembleMember, FitSettings } from './settings.js';
import type { Validating } from './validation/validation.js';

/** What `fit` needs to know of the stage under way. */
export interface Stage {
  name: EpochReport['stage'];
  /** Those to train on. */
  sequences: Int32Array;
  rotating?: Schedule['rotating'];
  /** The encoder's stages that do not train. */
  depth: number;
  /** Of the passes over the corpus in which nothing is learned. */
  precision: Precision | undefined;
  /** Of the steps. */
  training: Precision | undefined;
  /** Stops as soon as the student strays so far from the source, unless a dev set says that it is right to. */
  guard?: Bounds | undefined;
  /** Where checkpoints are kept, if the run has an output. */
  journal?: Journal | undefined;
  /** Reports tokens that were trained on. */
  advance: Advance;
}

/** The training of one model: the only one, or a member of an ensemble. */
export interface Run {
  /** @internal */
  workspace: Workspace;
  /** @internal Frees what the method makes, when the run ends. */
  scope: EngineScope;
  /** @internal The model that this stage starts from, and what it trains on. */
  source: ModelState;
  /** @internal */
  corpus: Corpus;
  /** @internal */
  stage: Stage;
  /** @internal Absent where the labels are not to be cross-validated, as in a sweep. */
  validating?: Validating | undefined;
  seed: number;
  /** The source's logits on the corpus, which are computed once. */
  sourceOutputs: () => Promise<Outputs>;
  warn: Warn;
  /** Tells the user of a choice, in a sentence. */
  decide: (message: string) => void;
}

/** Its handles belong to the run's scope. */
export interface Fitted {
  model: Handle<'model'>;
  /** On the corpus, if they were needed on the way. */
  outputs: Outputs | undefined;
  temperature: number;
  epochs: EpochReport[];
  keptEpoch: number;
  lossSeconds: number;
  diagnostics?: Diagnostics;
}

export interface Method<Settings extends FitSettings = FitSettings> {
  name: string;
  tasks: readonly TaskName[];
  schema: z.ZodType<Settings>;
  defaults: Settings;
  /** Defaults that are the user's own, and so win over those of a stopped run. */
  stated?: object;
  /** Where the paper's exact setting differs from the defaults. */
  paper: Partial<Settings>;
  /** What `ensemble: true` means. */
  ensemble: EnsembleMember[];
  /** Settings of its own that all members of an ensemble must share. */
  shared: readonly string[];
  /** What it learns from, if not from the source's own output, from which the result may then differ widely. */
  learnsFrom?: 'gold' | 'text';
  /** How the adapted model reads text, where that differs from its source. */
  reading?(settings: Settings, source: Reader): Partial<Reader>;
  /** How many stages it leaves frozen, where that is more than the stages after it do. */
  depth?(settings: Settings, layers: number): number | undefined;
  fit(run: Run, settings: Settings): Promise<Fitted>;
  /** What gold says of a finished run, beyond its score. */
  diagnose?(run: Run, settings: Settings, found: Diagnostics, gold: GoldSet): Promise<Diagnostics>;
}
