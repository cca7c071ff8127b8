import { type Handle, nativeBackend, type Network, type Precision, release } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import type { OnnxPrecision } from '../onnx/layout.js';
import type { OnnxRuntime } from '../onnx/runtime.js';
import { type Backend, SMALL_BATCH_TOKENS } from '../pipeline/backend.js';
import type { Manifest, ModelSpec } from '../pretrained/index.js';
import type { Calibration } from '../scoring/index.js';
import { type Labeller, Rules, type Task } from '../tasks/index.js';
import type { Cuts } from '../text/sentences.js';

/** What is known of a model, whichever backend runs it. */
export type Description = Pick<
  ModelSpec,
  'task' | 'labels' | 'outside' | 'architecture' | 'manifest' | 'source'
>;

export interface Shared extends Labeller {
  spec: Description;
  task: Task;
  device: string;
  threads: number | undefined;
  rules: Rules | undefined;
  /** Of the scores that the user gets. Training reads them as they were. */
  calibration?: Calibration | undefined;
}

/** All that a model in the engine is. It owns its network's handles, and one share of its tokenizer. */
export interface ModelState extends Shared {
  spec: ModelSpec;
  network: Network;
  /** How the model was made. */
  origin: Pick<Manifest, 'source' | 'method' | 'settings' | 'seed' | 'profile'>;
}

/** An exported model, which only predicts. It owns its runtime and its tokenizer. */
export interface ExportState extends Shared {
  runtime: OnnxRuntime;
  precision: OnnxPrecision;
}

export type AnyState = ModelState | ExportState;

export function onlyPredicts(file?: string): AcclimateError {
  const message = 'This is an ONNX export, which only predicts. Give the model that it was exported from.';
  return new AcclimateError('MODEL_UNSUPPORTED', message, { file });
}

export function inEngine(state: AnyState): ModelState {
  if ('runtime' in state) throw onlyPredicts();
  return state;
}

/** One that `givesWay` lets other predictions go between its small batches. */
export function backendOf(state: AnyState, signal: AbortSignal | undefined, givesWay = false): Backend {
  if ('runtime' in state) return state.runtime.backend(signal, givesWay);
  const { network, threads, device } = state;
  return nativeBackend(
    network,
    { threads, signal, urgent: !givesWay },
    device === 'cpu' ? SMALL_BATCH_TOKENS : undefined,
  );
}

/** Of a model that is no ensemble. */
export const weightsOf = ({ network }: ModelState) => network.members[0].model;

/** The same model with other weights, such as a student's. It owns nothing. */
export function withWeights(source: ModelState, model: Handle<'model'>, temperature: number): ModelState {
  return {
    ...source,
    rules: undefined,
    calibration: undefined,
    network: { ...source.network, members: [{ model, group: 0 }], temperature },
  };
}

export const withPrecision = (state: ModelState, precision: Precision | undefined): ModelState => ({
  ...state,
  network: { ...state.network, precision },
});

/** The same model, which cuts and matches text as a stopped run began to. */
export function withCuts<State extends AnyState>(state: State, cuts: Cuts): State {
  const { reader, rules, names } = state;
  const matching = rules && rules.cuts !== cuts ? new Rules(rules.list, names, cuts) : rules;
  return { ...state, reader: { ...reader, cuts }, rules: matching };
}

export async function freeState(state: AnyState): Promise<void> {
  const freeing =
    'runtime' in state
      ? state.runtime.release()
      : release([state.network.scheme, ...state.network.members.map(({ model }) => model)], true);
  await Promise.all([freeing, state.reader.tokenizer.release()]);
}
