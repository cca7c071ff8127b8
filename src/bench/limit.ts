import type { EngineScope, Precision } from '../engine/index.js';
import { type Size, SIZES } from './workload.js';

const REPEATS = 4;

/**
 * The best rate, in operations a second, of a lone matrix product of the feed-forward layer's shapes. It is
 * the engine's own product in `precision`, or without one, libtorch's in fp32.
 */
export async function bestMatrixRate(
  scope: EngineScope,
  size: Size,
  device: string,
  precision?: Precision,
): Promise<number> {
  const { hidden_size: hidden, intermediate_size: intermediate } = SIZES[size];
  const shapes = (device === 'cpu' ? [512, 1536] : [4096, 32_768]).flatMap((rows) => [
    { device, precision, rows, depth: hidden, columns: intermediate },
    { device, precision, rows, depth: intermediate, columns: hidden },
  ]);
  let best = 0;
  for (const shape of shapes) {
    const operations = 2 * shape.rows * shape.depth * shape.columns;
    for (let repeat = 0; repeat < REPEATS; repeat++)
      best = Math.max(best, operations / (await scope.call('timeMatmul', shape)));
  }
  return best;
}
