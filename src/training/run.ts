// What a method is given, and what it gives back.
import type { z } from 'zod';
import type { TaskName } from '../pretrained/index.js';
import type { Handle, Precision, EngineScope } from '../engine/index.js';
import type { ModelState } from '../model/state.js';
import type { Reader } from '../pipeline/blocks.js';
import type { Hints } from '../tasks/hints.js';
import type { Advance, Control } from '../progress.js';
import type { Journal } from './resume/journal.js';
import type { Bounds, Census } from '../workspace/census.js';
import type { Corpus, Outputs } from '../workspace/corpus.js';
import type { GoldSet } from '../workspace/gold-set.js';
import type { Diagnostics, EpochReport } from './report.js';
import type { EnsembleMember, FitSettings } from './settings.js';

/** The training of one model: the only one, or a member of an ensemble. */
export interface Run {
  /** Frees what the method makes, when the run ends. */
  scope: EngineScope;
  /** As it reads the corpus. */
  source: ModelState;
  /** The source's weights. */
  model: Handle<'model'>;
  corpus: Corpus;
  /** Those to train on. */
  sequences: Int32Array;
  /** The stages that do not train. */
  depth: number;
  /** Of the passes over the corpus in which nothing is learned. */
  precision: Precision | undefined;
  seed: number;
  /** Computed once for all runs on the corpus. */
  sourceOutputs: () => Promise<Outputs>;
  sourceCensus: () => Promise<Census>;
  dev: GoldSet | undefined;
  hints: Hints | undefined;
  /** Gold to train on. */
  labelled: Corpus | undefined;
  stage: EpochReport['stage'];
  /** Stops as soon as the student strays so far from the source, unless a dev set says that it is right to. */
  guard?: Bounds | undefined;
  control: Control;
  /** @internal Where `fit` keeps its checkpoints, if the run has an output. */
  journal?: Journal | undefined;
  /** Reports tokens that were trained on. */
  advance: Advance;
  warn: (message: string) => void;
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
  fit(run: Run, settings: Settings): Promise<Fitted>;
  /** What gold says of a finished run, beyond its score. */
  diagnose?(run: Run, settings: Settings, found: Diagnostics, gold: GoldSet): Promise<Diagnostics>;
}

/** The source with other weights, such as a student's. It owns nothing. */
export function withWeights(source: ModelState, model: Handle<'model'>, temperature: number): ModelState {
  return {
    ...source,
    rules: undefined,
    network: { ...source.network, members: [{ model, group: 0 }], temperature },
  };
}
