// The addon's surface: each command's arguments and result. The files of native/binding/ define the same.
import type { Architecture } from '../families/index.js';
import type { Constraints, Decoder, Entities } from '../pipeline/backend.js';
import type { SchemeTables } from '../pipeline/scheme.js';
import type { Sequences } from '../pipeline/sequences.js';
import type { WeightSource } from '../pretrained/types.js';

declare const kind: unique symbol;
/** Stands for an object that stays in the engine. */
export interface Handle<Kind extends string = string> {
  readonly [kind]: Kind;
}

export const PRECISIONS = ['fp32', 'bf16', 'int8'] as const;
/**
 * What the layers' matrix products round their operands to. On a GPU, none or any but fp32 means 16 bits:
 * bf16, or fp16 where the device lacks that.
 */
export type Precision = (typeof PRECISIONS)[number];

export interface CudaFacts {
  /** Of the toolkit that built the addon. Absent if it was built without CUDA. */
  version?: string;
  /** CUDA's reason for finding no device. */
  problem?: string;
  /** A capability of 7.5 is 75. */
  devices: { name: string; capability: number; memoryBytes: number }[];
}

export interface EngineFacts {
  torch: string;
  vectors: string;
  /** For each precision that this processor has kernels for, their name. */
  matrixKernels: Partial<Record<Precision, string>>;
  threads: number;
  cuda: CudaFacts;
}

/** One term of a step's loss. */
export type Term = { weight: number } & (
  { charts: Handle<'charts'> } | { labels: Handle<'labels'> } | { teacher: Handle<'teacher'> }
);

export interface StepResult {
  /** The mean over the step's sequences. A GPU is not waited for: this is its latest step that has ended. */
  loss: number;
  seconds: number;
  /** The part spent in the loss terms. */
  lossSeconds: number;
  /** Of the sequences whose loss was negligible. */
  skippedTokens: number;
}

/** What a trainer's steps have found. */
export interface History {
  /** Of each step since the last `drain`. */
  losses: Float64Array;
  /** In a micro-batch, at its lowest: fewer than asked for if a GPU ran out of memory. */
  mostTokens: number;
  /** So far: the steps that were skipped since an fp16 gradient overflowed. */
  overflows: number;
  /** So far: the graphs that were captured, and the micro-batches that replayed one. */
  captures: number;
  replays: number;
}

/** In bytes. */
interface Budgets {
  /** Of memory, for what a run cannot do without. */
  tableBytes: number;
  /** Of memory, for the frozen features of all caches. Without it, each cache has its own budget. */
  featureBytes?: number | undefined;
  diskBytes: number;
  /** Where the disk cannot take a table: fails, instead of using more memory. */
  strict: boolean;
  /** For the scratch file. */
  folder: string;
}

/** Without one, all is kept in memory. */
interface InStore {
  store?: Handle<'store'> | undefined;
}

/** With a team, every rank must give the command, for its own sequences. */
interface InTeam {
  team?: Handle<'team'> | undefined;
}

interface OfOutputs {
  outputs: Handle<'outputs'>;
}

interface OfModel {
  model: Handle<'model'>;
}

interface OfState {
  state: Handle<'state'>;
}

interface OfSequences {
  corpus: Handle<'corpus'>;
  sequences: Int32Array;
}

/** A depth counts stages: the embeddings, then each layer. */
export interface Commands {
  describe: (none: object) => EngineFacts;
  /** The seconds that one matrix product takes: the engine's own in `precision`, or else libtorch's in fp32. */
  timeMatmul: (size: {
    device: string;
    rows: number;
    depth: number;
    columns: number;
    precision?: Precision | undefined;
  }) => number;
  /** `trim` also gives the engine's spare buffers back to the system. */
  release: (given: { handle: Handle; trim?: boolean }) => undefined;

  /** What `weights` lacks of the head is new, by `seed`. With no `weights` at all, they are random. */
  loadModel: (given: {
    architecture: Architecture;
    weights: WeightSource[];
    device: string;
    seed: number;
    /** The standard deviation of random weights: 0.02 by default. */
    spread?: number;
  }) => Handle<'model'>;
  /** Has its own copy of the stages from `depth` up, and shares the others. With no depth it shares all. */
  copyModel: (given: OfModel & { depth?: number }) => Handle<'model'>;
  /** Frees the model's leading stages that equal the other's, and gives their depth. */
  shareStages: (given: OfModel & { other: Handle<'model'> }) => number;
  /** Each label starts as the old one in `origins`, or anew at -1. A new token starts as the mean of its pieces. */
  growModel: (
    given: OfModel & {
      architecture: Architecture;
      origins: number[];
      tokens: { pieces: number[] }[];
      seed: number;
    },
  ) => Handle<'model'>;
  /** A new model of other models' weights. What `copies` lacks of the head is new. Weights::mix_words explains `words`. */
  deriveModel: (given: {
    architecture: Architecture;
    copies: (OfModel & { name: string; from: string })[];
    words: OfModel & { starts: Int32Array; pieces: Int32Array; factors: Float32Array };
    seed: number;
  }) => Handle<'model'>;
  /** A weight or, of a trainer, its latest gradient. */
  readTensor: (
    which: { name: string } & (OfModel | { teacher: Handle<'teacher'> } | { trainer: Handle<'trainer'> }),
  ) => Float32Array;
  readLogits: (given: { logits: Handle<'logits'> }) => Float32Array;

  /** Starts MPI, and waits for every rank. native/team/courier.h has the rules of the exchanges. */
  joinTeam: (none: object) => Handle<'team'>;
  rankOf: (given: Required<InTeam>) => number;
  /** Each rank's bytes. */
  gather: (given: Required<InTeam> & { bytes: Uint8Array }) => Uint8Array[];
  /** Every rank's call ends with this. An exchange that another rank still waits for is then RANK_FAILED. */
  stopTeam: (given: Required<InTeam>) => undefined;

  createStore: (budgets: Budgets) => Handle<'store'>;
  /** The most bytes that its disk has held. */
  measureStore: (given: Required<InStore>) => number;
  createCorpus: (given: InStore) => Handle<'corpus'>;
  extendCorpus: (given: { corpus: Handle<'corpus'>; sequences: Sequences }) => undefined;
  /** For one corpus, and the models that share one source's stages up to `depth`. */
  createCache: (
    given: InStore & {
      depth: number;
      bytes: number;
      precision?: Precision | undefined;
    },
  ) => Handle<'cache'>;
  /** For a model's logits on a whole corpus, in that corpus's store. */
  createOutputs: (given: OfModel & { corpus: Handle<'corpus'> }) => Handle<'outputs'>;
  keepLogits: (given: OfOutputs & { logits: Handle<'logits'> }) => undefined;
  fetchLogits: (given: OfOutputs & { sequences: Int32Array }) => Handle<'logits'>;
  /** Gives every rank what the others have kept. */
  completeOutputs: (given: OfOutputs & Required<InTeam>) => undefined;

  createScheme: (tables: SchemeTables) => Handle<'scheme'>;
  encode: (
    given: OfModel &
      OfSequences & {
        cache?: Handle<'cache'> | undefined;
        mostTokens: number;
        precision?: Precision | undefined;
      },
  ) => Handle<'logits'>;
  /** Under the mean of the models' scores. `logits` has each one's output on the same sequences. */
  decode: (given: {
    models: Handle<'model'>[];
    logits: Handle<'logits'>[];
    scheme: Handle<'scheme'>;
    temperature: number;
    decoder: Decoder;
  }) => Entities;

  createCharts: (given: InStore & { scheme: Handle<'scheme'>; temperature: number }) => Handle<'charts'>;
  /** For each sequence: the logarithm of its chart's number of paths, and its number of tag pairs. */
  buildCharts: (
    given: OfModel & { charts: Handle<'charts'>; logits: Handle<'logits'>; threshold: number },
  ) => {
    logPaths: Float64Array;
    pairs: Int32Array;
  };
  /** Charts the paths that obey the constraints, which cover the units of `sequences` in order. */
  constrainCharts: (given: OfSequences & { charts: Handle<'charts'>; constraints: Constraints }) => undefined;
  /** For each sequence: 1 if its two charts share a path. */
  compareCharts: (given: OfSequences & Record<'charts' | 'other', Handle<'charts'>>) => Uint8Array;
  /** From a teacher's output on some sequences. native/train/soft_labels.h has the formulas. */
  createSoftLabels: (
    given: OfOutputs &
      InTeam & {
        sequences: Int32Array;
        temperature: number;
        sharpen: boolean;
        hard: boolean;
        threshold: number;
      },
  ) => Handle<'labels'>;
  /** From a class for each unit of the corpus, or -1 for none. Independent labels have one each: 0 if it holds, or 1. */
  createClassLabels: (
    given: OfModel & { corpus: Handle<'corpus'>; classes: Int32Array; temperature: number },
  ) => Handle<'labels'>;
  /** How many units have a target. */
  countTaught: (given: { labels: Handle<'labels'> }) => number;
  /** It follows the student of every step that has it as a term. */
  createMeanTeacher: (
    given: OfModel & {
      frozenDepth: number;
      cache?: Handle<'cache'> | undefined;
      smoothing: number;
      temperature: number;
    },
  ) => Handle<'teacher'>;
  /** For each sequence, its pseudo-label or -1; for each class, its number of prototypes. */
  consultPrototypes: (
    given: OfModel &
      OfOutputs &
      InTeam & {
        cache: Handle<'cache'>;
        sequences: Int32Array;
        mostTokens: number;
        share: number;
        most: number;
        filter: boolean;
      },
  ) => { classes: Int32Array; sizes: Int32Array };

  createTrainer: (
    given: OfModel &
      InTeam & {
        corpus: Handle<'corpus'>;
        cache?: Handle<'cache'> | undefined;
        frozenDepth: number;
        mostTokens: number;
        dropout: boolean;
        seed: number;
        epsilon: number;
        /** For tests: with 0, and an epsilon far above √v, AdamW is plain SGD at the rate over epsilon. */
        beta1?: number;
        weightDecay: number;
        /** 0 for no limit. */
        clipNorm: number;
        /** The output layer and the CRF learn so many times as fast as the rest. */
        headRate?: number;
        /** A sequence with a lower loss has no backward pass. */
        negligibleLoss: number;
        precision?: Precision | undefined;
      },
  ) => Handle<'trainer'>;
  /** The model that the trainer changes. It outlives the trainer. */
  student: (given: { trainer: Handle<'trainer'> }) => Handle<'model'>;
  step: (given: {
    trainer: Handle<'trainer'>;
    /** This rank's share of the batch. */
    sequences: Int32Array;
    /** Of the whole batch, if that is more. */
    batchSize?: number;
    terms: Term[];
    learningRate: number;
  }) => StepResult;
  /** Waits for every step. On a GPU, NOT_FINITE comes from here or from a later step. */
  drain: (given: { trainer: Handle<'trainer'> }) => History;

  /** The tensors that a checkpoint stores of an object, or of its stages from `from` and before `to`. No copy. */
  stateOf: (
    which:
      | ((OfModel | { teacher: Handle<'teacher'> }) & { from: number; to?: number | undefined })
      | { trainer: Handle<'trainer'> }
      | OfOutputs,
  ) => Handle<'state'>;
  /** In bytes. */
  measureState: (given: OfState) => number;
  /** Gives the checksum. With no file, it does only that. */
  saveState: (given: OfState & { file?: string }) => string;
  /** Changes the object in place, and gives the checksum of what was read. */
  loadState: (given: OfState & { file: string }) => string;
  /** Sets the object on every rank to what it is on one. */
  shareState: (given: OfState & Required<InTeam> & { from: number }) => undefined;
}

export type Arguments<Name extends keyof Commands> = Parameters<Commands[Name]>[0];
export type Result<Name extends keyof Commands> = ReturnType<Commands[Name]>;
/** The commands that make an object. */
export type Maker = { [Name in keyof Commands]: Result<Name> extends Handle ? Name : never }[keyof Commands];

/** The GPU that the host pretends to be. */
export interface Emulation {
  /** 80 by default. Below that there is no bf16. */
  capability?: number;
  /** Runs blocks and threads in the opposite order. */
  backwards?: boolean;
  /** Captures no graphs. */
  eager?: boolean;
  /** The free bytes, from which budgets are taken. */
  memory?: number;
  /** Asking for a buffer of more bytes runs out of memory. */
  largestBuffer?: number;
}

export interface CommandSettings {
  /** By default, one for each core. */
  threads?: number | undefined;
  /** Goes before training, and may run between its layers. */
  urgent?: boolean;
  /** For tests: runs each fused kernel's plain twin. */
  plain?: boolean;
  /** For tests: takes the GPU's path on device `cpu`. */
  emulate?: Emulation | undefined;
}

export type Addon = {
  [Name in keyof Commands]: (
    given: Arguments<Name>,
    job: CommandSettings & { ticket: number },
  ) => Promise<Result<Name>>;
} & {
  cancel(ticket: number): void;
  /** Cancels this thread's calls and waits for them. Their promises never settle. */
  abandon(): void;
  /** Blocks. In order, it waits for every rank and ends MPI. Otherwise the launcher is left to end the job. */
  leaveJob(inOrder: boolean): void;
};
