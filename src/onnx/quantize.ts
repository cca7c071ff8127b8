import { pacer } from '../formats/index.js';

const { abs, ceil, max, min, round } = Math;

/** The byte that stands for 0. */
export const ZERO_POINT = 128;

/** value ≈ scale · (byte − 128) */
export interface Quantized {
  /** [rows, blocks, blockSize], with zeros after a row's last value. */
  bytes: Uint8Array;
  /** [rows, blocks] */
  scales: Float32Array;
  blocks: number;
}

/** Returns the scale. */
function quantizeBlock(
  values: Float32Array,
  start: number,
  end: number,
  bytes: Uint8Array,
  at: number,
): number {
  let largest = 0;
  for (let index = start; index < end; index++) largest = max(largest, abs(values[index]));
  const factor = largest === 0 ? 0 : 127 / largest;
  for (let index = start; index < end; index++) bytes[at++] = ZERO_POINT + round(values[index] * factor);
  return largest / 127;
}

/** Rounds a matrix to bytes, with a scale for each block of each row. */
export async function quantize(
  values: Float32Array,
  columns: number,
  blockSize: number,
  signal: AbortSignal | undefined,
): Promise<Quantized> {
  const blocks = ceil(columns / blockSize);
  const scales = new Float32Array((values.length / columns) * blocks);
  const bytes = new Uint8Array(scales.length * blockSize).fill(ZERO_POINT);
  const pace = pacer(signal);
  for (let row = 0, block = 0; row < values.length; row += columns) {
    for (let start = row; start < row + columns; start += blockSize, block++) {
      const end = min(start + blockSize, row + columns);
      scales[block] = quantizeBlock(values, start, end, bytes, block * blockSize);
    }
    await pace();
  }
  return { bytes, scales, blocks };
}
