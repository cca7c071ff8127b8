import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { AcclimateError, messageOf } from '../errors.js';
import { BENCH_FORMAT, type Case } from './run.js';
import type { Setting } from './setting.js';

/** Whole runs differ by about this much on an idle machine, which the samples of one run do not show. */
const DRIFT = 0.05;

const rate = z.number().positive();
const schema = z.object({
  benchFormat: z.literal(BENCH_FORMAT),
  setting: z.record(z.string(), z.union([z.string(), z.number()])),
  cases: z
    .array(z.object({ name: z.string(), tokensPerSecond: z.object({ median: rate, low: rate, high: rate }) }))
    .min(1),
});

export type Baseline = z.output<typeof schema>;

export interface Change {
  name: string;
  /** Of the medians: this run's rate over the baseline's. Null if this run lacks the case. */
  ratio: number | null;
  regressed: boolean;
}

/** Reads an earlier result, and refuses one that a run in this `setting` cannot be compared with. */
export async function readBaseline(file: string, setting: Setting): Promise<Baseline> {
  const wrong = (problem: string, cause?: unknown) => {
    const message = `${problem} Make a baseline here with: acclimate bench --json > FILE`;
    return new AcclimateError('OPTION_INVALID', message, { file, cause });
  };
  const bytes = await readFile(file).catch((error: unknown) => {
    throw wrong(`Could not read the baseline (${messageOf(error)}).`, error);
  });
  let baseline: Baseline;
  try {
    baseline = schema.parse(JSON.parse(new TextDecoder().decode(bytes)));
  } catch (error) {
    throw wrong('This is not a result of this version of the benchmark.', error);
  }
  const differences = Object.entries(setting)
    .filter(([key, value]) => baseline.setting[key] !== value)
    .map(
      ([key, value]) => `${key} was ${JSON.stringify(baseline.setting[key])} and is ${JSON.stringify(value)}`,
    );
  if (differences.length === 0) return baseline;
  throw wrong(`The baseline is of other hardware or settings: ${differences.join('; ')}.`);
}

/** A case has regressed if its whole interval lies below the baseline's by more than the drift, or it is gone. */
export function compareWithBaseline(
  cases: Pick<Case, 'name' | 'tokensPerSecond'>[],
  baseline: Baseline,
): Change[] {
  return baseline.cases.map(({ name, tokensPerSecond: before }) => {
    const now = cases.find((each) => each.name === name)?.tokensPerSecond;
    if (!now) return { name, ratio: null, regressed: true };
    return { name, ratio: now.median / before.median, regressed: now.high < (1 - DRIFT) * before.low };
  });
}
