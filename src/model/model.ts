import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import type { Files } from '../formats/data.js';
import { type InputOptions, inputShape, readDocuments, readOptionsOf } from '../formats/index.js';
import { controlShape, parseOptions } from '../options.js';
import { type Decoder, DECODERS } from '../pipeline/backend.js';
import { Batcher } from '../pipeline/batcher.js';
import type { Control } from '../progress.js';
import type {
  Abstention,
  ClassifierPrediction,
  Input,
  MultiLabelPrediction,
  TaggerPrediction,
  TaskName,
} from '../text/document.js';
import { Lease } from './lease.js';
import { minScoreSchema } from './options.js';
import { after, finished, predictDocuments } from './predict.js';
import { saveModel, type SaveOptions } from './save.js';
import { type AnyState, backendOf, inEngine } from './state.js';

export interface PredictOptions extends Control, InputOptions {
  /** How a tagger picks its tags. */
  decoder?: Decoder | undefined;
}

/** Here a string is a text, and only a URL object names a file. So nothing that came from JSON can. */
export type Inputs = Files | Iterable<Input> | AsyncIterable<Input>;

interface StreamOptions extends PredictOptions {
  /** To resume: how many predictions an earlier stream of the same inputs has given. */
  skip?: number | undefined;
}

interface Cut {
  /** From 0 to 1. A span or label that scores under it is left out, and a classifier's `label` is then null. */
  minScore?: number | undefined;
}

interface Uncut {
  minScore?: undefined;
}

/** `Unsure` is what a call with a `minScore` may give besides. */
export interface Predictor<Prediction, Unsure = never> {
  /** Its entity types, classes or labels. */
  readonly labels: readonly string[];
  predict(input: Input, options?: PredictOptions & Uncut): Promise<Prediction>;
  predict(
    inputs: readonly [Input, ...Input[]],
    options?: PredictOptions & Uncut,
  ): Promise<[Prediction, ...Prediction[]]>;
  predict(inputs: Inputs, options?: PredictOptions & Uncut): Promise<Prediction[]>;
  predict(input: Input, options?: PredictOptions & Cut): Promise<Prediction | Unsure>;
  predict(inputs: Inputs, options?: PredictOptions & Cut): Promise<(Prediction | Unsure)[]>;
  /** In order, reading only a little ahead of the caller. */
  predictStream(inputs: Inputs, options?: StreamOptions & Uncut): AsyncGenerator<Prediction>;
  predictStream(inputs: Inputs, options?: StreamOptions & Cut): AsyncGenerator<Prediction | Unsure>;
  /** Writes a Hugging Face folder, whole or not at all. */
  save(dir: string, options?: SaveOptions): Promise<void>;
  /** Refuses new calls, and frees the model's memory as soon as those under way have ended. */
  dispose(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

export interface Tagger extends Predictor<TaggerPrediction> {
  readonly kind: 'tagger';
}

export interface Classifier extends Predictor<ClassifierPrediction, Abstention> {
  readonly kind: 'classifier';
}

export interface MultiLabelClassifier extends Predictor<MultiLabelPrediction> {
  readonly kind: 'multi-label';
}

interface ModelsByTask {
  tagging: Tagger;
  classification: Classifier;
  'multi-label': MultiLabelClassifier;
}

export type Model = ModelsByTask[TaskName];

type Field = keyof (TaggerPrediction & ClassifierPrediction & MultiLabelPrediction);
/** The other tasks' fields can be read, and are undefined. */
type Among<Own> = Own & Partial<Record<Exclude<Field, keyof Own>, undefined>>;

/** Where the call names no task. */
type AnyModel =
  | (Predictor<Among<TaggerPrediction>> & Pick<Tagger, 'kind'>)
  | (Predictor<Among<ClassifierPrediction>, Among<Abstention>> & Pick<Classifier, 'kind'>)
  | (Predictor<Among<MultiLabelPrediction>> & Pick<MultiLabelClassifier, 'kind'>);

export type ModelFor<Kind extends TaskName | undefined> = Kind extends TaskName
  ? ModelsByTask[Kind]
  : AnyModel;

const predictSchema = z.strictObject({
  decoder: z.enum(DECODERS).optional(),
  minScore: minScoreSchema,
  skip: z.int().min(0).default(0),
  ...inputShape,
  ...controlShape,
});
const saveSchema = z.strictObject({
  dir: z.string().min(1),
  overwrite: z.boolean().optional(),
  signal: controlShape.signal,
});

function isOneInput(given: unknown): given is Input {
  return typeof given === 'string' || (typeof given === 'object' && given !== null && 'text' in given);
}

function inputsOf(given: Input | Inputs): Inputs {
  if (isOneInput(given)) return [given];
  const object = Object(given) as object;
  if (given instanceof URL) return given;
  if (!('paths' in object) && (Symbol.iterator in object || Symbol.asyncIterator in object)) return given;
  throw new AcclimateError(
    'OPTION_INVALID',
    "Give a text, { text }, or an array or (async) iterable of those. Give files as file: URL objects, as in predict([pathToFileURL('notes/')]), and not as { paths }.",
  );
}

function countCharacters(inputs: Inputs, skip: number): number | undefined {
  if (!Array.isArray(inputs) || inputs[0] instanceof URL) return undefined;
  const lengthOf = (input: unknown) => {
    const text = typeof input === 'object' && input !== null && 'text' in input ? input.text : input;
    return typeof text === 'string' ? text.length : 0;
  };
  return (inputs as unknown[]).slice(skip).reduce<number>((total, input) => total + lengthOf(input), 0);
}

/** High enough for a script that starts all of its calls at once. A service sets its own. */
const MAX_QUEUE = 16_384;

class LoadedModel {
  readonly kind: Model['kind'];
  readonly labels: readonly string[];
  readonly #lease: Lease;
  readonly #batcher: Batcher;
  readonly #maxQueue: number;
  #calls = 0;

  constructor(state: AnyState, maxQueue: number) {
    this.kind = state.task.kind;
    this.labels = Object.freeze([...state.names]);
    this.#lease = new Lease(state);
    this.#batcher = new Batcher((signal, givesWay) => backendOf(state, signal, givesWay));
    this.#maxQueue = maxQueue;
  }

  static readonly leaseOf = (value: unknown): Lease | undefined =>
    typeof value === 'object' && value !== null && #lease in value ? value.#lease : undefined;

  async predict(given: Input | Inputs, options?: PredictOptions) {
    const predictions = [];
    for await (const prediction of this.predictStream(given, options)) predictions.push(prediction);
    return isOneInput(given) ? predictions[0] : predictions;
  }

  async *predictStream(given: Input | Inputs, options: PredictOptions = {}) {
    const { skip, minScore, ...rest } = parseOptions(predictSchema, options);
    const inputs = inputsOf(given);
    const state = this.#lease.borrow();
    try {
      if (++this.#calls > this.#maxQueue) {
        const message = `The model has ${this.#maxQueue} calls under way already. Try again later, give many inputs to one call, or load it with a higher "maxQueue".`;
        throw new AcclimateError('QUEUE_FULL', message);
      }
      const documents = readDocuments(inputs, { ...readOptionsOf(rest), ignoreLabels: true });
      const live = Symbol.asyncIterator in Object(inputs);
      const predicting = { ...rest, total: countCharacters(inputs, skip), live };
      const backend = this.#batcher.backend(rest.signal);
      for await (const row of predictDocuments(state, after(skip, documents), predicting, backend)) {
        yield finished(row, state.rules, minScore).prediction;
      }
    } finally {
      this.#calls--;
      await this.#lease.giveBack();
    }
  }

  async save(dir: string, options: SaveOptions = {}): Promise<void> {
    const checked = parseOptions(saveSchema, { ...options, dir });
    await this.#lease.use((state) => saveModel(inEngine(state), dir, checked));
  }

  dispose(): Promise<void> {
    return this.#lease.dispose();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }
}

/** The model takes over the state. */
export const modelOf = (state: AnyState, maxQueue = MAX_QUEUE) =>
  new LoadedModel(state, maxQueue) as unknown as Model;

/** Undefined for anything but a model. */
export const { leaseOf } = LoadedModel;
