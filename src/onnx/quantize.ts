// The scheme of native/backend/cpu/matmul/int8.h. Both operands of a product are rotated by one orthogonal matrix, which leaves
// the product as it was and spreads each of a model's few huge features over 128. One scale for each row then loses
// little, and a token's result depends on no other token. DynamicQuantizeLinear has one scale for the whole batch.
import { pacer } from '../pace.js';
import { Random } from '../random.js';

const { abs, max, round } = Math;

/** An input ≈ scale · (byte − 128), and a weight is signed: only for that pair does onnxruntime use VNNI. */
export const ZERO_POINT = 128;
/** A product's weights have 7 bits, since with more its sums would saturate on processors without VNNI. */
export const LARGEST_STEP = { input: 127, table: 127, product: 63 };

const MOST_ROTATED = 128;
/** Arbitrary signs, without which a row's mean would gather in one element. */
const random = new Random(0);
const SIGNS = Float32Array.from({ length: MOST_ROTATED }, () => 2 * random.below(2) - 1);

/** How many features are rotated together: the largest power of two that divides the width, up to 128. */
export const groupSize = (width: number) => Math.min(width & -width, MOST_ROTATED);

/** In place, and by groups: the signs, then Walsh and Hadamard's transform. */
function rotate(values: Float32Array, size: number): void {
  const factor = 1 / Math.sqrt(size);
  for (let at = 0; at < values.length; at++) values[at] *= SIGNS[at & (size - 1)] * factor;
  for (let distance = 1; distance < size; distance *= 2) {
    for (let start = 0; start < values.length; start += 2 * distance) {
      for (let at = start; at < start + distance; at++) {
        const other = values[at + distance];
        values[at + distance] = values[at] - other;
        values[at] += other;
      }
    }
  }
}

/** [size, size]: a group times this is the group, rotated. */
export function rotationMatrix(size: number): Float32Array {
  const matrix = Float32Array.from({ length: size * size }, (_, at) => Number(at % (size + 1) === 0));
  rotate(matrix, size);
  return matrix;
}

/** Writes a row's bytes `stride` apart, and returns its scale. */
function quantizeRow(row: Float32Array, bytes: Int8Array, stride: number, steps: number): number {
  let largest = 0;
  for (let at = 0; at < row.length; at++) largest = max(largest, abs(row[at]));
  const factor = largest === 0 ? 0 : steps / largest;
  for (let at = 0; at < row.length; at++) bytes[at * stride] = round(row[at] * factor);
  return largest / steps;
}

/** Rounds a matrix to bytes, with a scale for each row. That of a product is rotated in place, and transposed. */
export async function quantize(
  values: Float32Array,
  width: number,
  use: 'table' | 'product',
  signal: AbortSignal | undefined,
): Promise<{ bytes: Int8Array; scales: Float32Array }> {
  const scales = new Float32Array(values.length / width);
  const bytes = new Int8Array(values.length);
  const [rowStride, stride] = use === 'table' ? [width, 1] : [1, scales.length];
  const pace = pacer(signal);
  for (let index = 0; index < scales.length; index++) {
    const row = values.subarray(index * width, (index + 1) * width);
    if (use === 'product') rotate(row, groupSize(width));
    scales[index] = quantizeRow(row, bytes.subarray(index * rowStride), stride, LARGEST_STEP[use]);
    await pace();
  }
  return { bytes, scales };
}
