// Which precision each part of a run gets.
import { describeEngine, type Precision } from '../engine/index.js';
import type { Warn } from '../errors.js';
import { warnOfPrecision } from '../model/open.js';
import type { ModelState } from '../model/state.js';
import type { FitSettings } from './settings.js';

/** Narrower layers gain nothing by rounding: int8 pads them to 128. */
const NARROWEST_ROUNDED = 256;

export type Precisions = Record<'training' | 'frozen' | 'passes' | 'source', Precision | undefined>;

/** The quickest that the processor has for a model, unless the user has chosen one. A GPU's own are 16 bits. */
export async function quickestFor({ device, network, spec }: ModelState) {
  const rounds =
    device === 'cpu' && network.precision !== 'fp32' && spec.architecture.hidden >= NARROWEST_ROUNDED;
  const { bf16, int8 } = rounds ? (await describeEngine()).matrixKernels : {};
  return {
    training: bf16 ? ('bf16' as const) : undefined,
    passes: network.precision ?? (int8 ? ('int8' as const) : undefined),
  };
}

/** `passes` are those in which nothing is learned, and `source` is the first of them. */
export async function precisionsOf(
  source: ModelState,
  settings: FitSettings,
  warn: Warn,
): Promise<Precisions> {
  const { frozenPrecision, trainingPrecision, shortcuts } = settings;
  for (const each of [frozenPrecision, trainingPrecision])
    await warnOfPrecision(source.device, each ?? undefined, warn);
  const quickest = shortcuts ? await quickestFor(source) : undefined;
  const passes = quickest?.passes ?? trainingPrecision ?? source.network.precision;
  return {
    training: trainingPrecision ?? quickest?.training,
    frozen: frozenPrecision ?? passes,
    passes,
    source: quickest?.passes ?? source.network.precision,
  };
}
