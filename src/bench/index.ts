import { z } from 'zod';
import { engineShape } from '../model/options.js';
import { controlShape, parseOptions } from '../options.js';
import { type Change, compareWithBaseline, readBaseline } from './baseline.js';
import { type BenchResult, runBench } from './run.js';
import { describeSetting } from './setting.js';

export interface ComparedResult extends BenchResult {
  /** Where there is a baseline. */
  changes?: Change[];
}

const schema = z.strictObject({
  size: z.enum(['base', 'tiny']).default('base'),
  baseline: z.string().min(1).optional(),
  ...engineShape,
  signal: controlShape.signal,
});

/** Times the engine on random weights. A baseline that is no use fails before anything is timed. */
export async function bench(
  given: unknown,
  version: string,
  announce: (work: string) => void,
): Promise<ComparedResult> {
  const { baseline: file, ...options } = parseOptions(schema, given);
  const baseline = file && (await readBaseline(file, (await describeSetting(options)).setting));
  const result = await runBench(options, version, announce);
  return baseline ? { ...result, changes: compareWithBaseline(result.cases, baseline) } : result;
}
