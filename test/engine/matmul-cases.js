// Prints what each matrix product does under the instruction set that ATEN_CPU_CAPABILITY allows, which libtorch
// reads once for each process.
import { EngineScope } from '../../dist/engine/scope.js';
import { architectureOf } from '../../dist/families/index.js';
import { probe } from '../native/probes.js';

/** Rows, depth and columns, on both sides of the sizes of vectors, tiles and blocks. */
const SHAPES = [
  [1, 1, 1],
  [7, 32, 2],
  [5, 1, 33],
  [13, 56, 5],
  [2, 129, 64],
  [38, 801, 83],
  [17, 67, 601],
  [1571, 19, 17],
  [9, 3072, 130],
];

let state = 1;
function random(count) {
  return Float32Array.from({ length: count }, () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return state / 2 ** 31;
  });
}

/** To the nearest bf16, ties to even. */
function toBf16(values) {
  const bits = new Uint32Array(values.buffer).map(
    (word) => (word + 0x7fff + ((word >>> 16) & 1)) & 0xffff0000,
  );
  return new Float32Array(bits.buffer);
}

const run = (given, threads) => probe('inspectMatmul', given, { threads });
const same = (a, b) => a.length === b.length && a.every((value, at) => Object.is(value, b[at]));

/** The largest error against double precision, as a share of |row| · |column| + |start|. */
function largestError(out, { product, depth, left, right, start }) {
  const columns = right.length / depth;
  let largest = 0;
  out.forEach((found, at) => {
    const [row, column] = [Math.floor(at / columns), at % columns];
    const first = { project: 0, linear: start[column] }[product] ?? start[at];
    let [sum, rowSquares, columnSquares] = [first, 0, 0];
    for (let k = 0; k < depth; k++) {
      const a = left[row * depth + k];
      const b = right[k * columns + column];
      sum += a * b;
      rowSquares += a * a;
      columnSquares += b * b;
    }
    const size = Math.sqrt(rowSquares * columnSquares) + Math.abs(first);
    largest = Math.max(largest, Math.abs(found - sum) / size);
  });
  return largest;
}

async function measure(precision, product, [rows, depth, columns], rounds) {
  const [left, right, start] = [rows * depth, depth * columns, rows * columns].map(random);
  // As in the real models, one feature is far larger than the rest.
  for (let row = 0; row < rows; row++) left[row * depth + (depth >> 1)] *= 50;
  const given = { precision, product, depth, left, right, start };
  const out = await run(given, 1);
  const skipped = Math.max(rows - 4, 0);
  const lastRows = {
    ...given,
    left: left.slice(skipped * depth),
    start: product === 'linear' ? start.slice(0, (rows - skipped) * columns) : start.slice(skipped * columns),
  };
  return {
    precision,
    product,
    depth,
    error: largestError(out, rounds ? { ...given, left: toBf16(left), right: toBf16(right) } : given),
    sameOnThreads: same(out, await run(given, 2)) && same(out, await run(given, 6)),
    sameInBatch: same(out.slice(skipped * columns), await run(lastRows, 1)),
  };
}

/** The largest gap between a small model's logits and those of the plain backend. Attention uses the kernels too. */
async function gapToPlain() {
  const sizes = {
    vocab_size: 50,
    hidden_size: 42,
    intermediate_size: 56,
    num_hidden_layers: 2,
    num_attention_heads: 2,
  };
  const architecture = architectureOf(
    { model_type: 'bert', ...sizes },
    { reads: 'tokens', labels: 5, independent: false },
  );
  const lengths = Int32Array.of(1, 7, 16, 33, 150);
  const unitRows = Int32Array.from([...lengths].flatMap((length) => [...Array(length).keys()]));
  const sequences = {
    tokens: unitRows.map((row) => (row * 7) % 50),
    tokenCounts: lengths,
    unitRows,
    unitCounts: lengths,
    continues: new Uint8Array(lengths.length),
  };
  const logitsOf = (plain) =>
    EngineScope.run({ plain, threads: 1 }, async (scope) => {
      const model = await scope.make('loadModel', { architecture, weights: [], device: 'cpu', seed: 1 });
      const corpus = await scope.make('createCorpus', {});
      await scope.call('extendCorpus', { corpus, sequences });
      const all = Int32Array.from(lengths.keys());
      const logits = await scope.make('encode', { model, corpus, sequences: all, mostTokens: 512 });
      return scope.call('readLogits', { logits });
    });
  const [fused, plain] = [await logitsOf(false), await logitsOf(true)];
  return Math.max(...fused.map((value, at) => Math.abs(value - plain[at])));
}

const { matrixKernels } = await EngineScope.run({}, (scope) => scope.call('describe', {}));
const cases = [];
for (const precision of ['fp32', 'bf16', 'int8']) {
  for (const product of ['project', 'linear', 'inputGradient', 'weightGradient']) {
    const rounds = precision === 'bf16' && matrixKernels.bf16 === 'avx512-bf16';
    for (const shape of SHAPES) cases.push(await measure(precision, product, shape, rounds));
  }
}
console.log(JSON.stringify({ matrixKernels, cases, gap: await gapToPlain() }));
