import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { EngineScope } from '../../dist/engine/scope.js';

const CAPABILITIES = ['default', 'avx2', 'avx512'];
const script = fileURLToPath(new URL('matmul-cases.js', import.meta.url));
const { vectors } = await EngineScope.run({}, (scope) => scope.call('describe', {}));

for (const [level, capability] of CAPABILITIES.entries()) {
  const runs = level <= Math.max(CAPABILITIES.indexOf(vectors.toLowerCase()), 0);
  (runs ? describe : describe.skip)(`matrix products under ${capability}`, () => {
    let matrixKernels;
    let cases;
    let gap;
    beforeAll(() => {
      const env = { ...process.env, ATEN_CPU_CAPABILITY: capability };
      ({ matrixKernels, cases, gap } = JSON.parse(execFileSync(process.execPath, [script], { env })));
    });
    const quantised = ({ precision, product }) =>
      precision === 'int8' && 'int8' in matrixKernels && !product.endsWith('Gradient');
    // oneDNN rounds only products that are large enough, and sums in an order of its own.
    const onAmx = ({ precision }) => precision === 'bf16' && matrixKernels.bf16 === 'onednn-amx';
    // JSON turns a NaN into null.
    const beyond = (bound) => (each) => each.error === null || each.error > bound(each);

    test('use the kernels of that instruction set', () => {
      expect(matrixKernels.fp32).toBe(capability === 'default' ? 'libtorch' : capability);
      if (capability !== 'avx512') expect(matrixKernels.bf16).toBeUndefined();
    });

    test('differ from double precision by no more than rounding each sum to fp32 can', () => {
      const exact = cases.filter((each) => !quantised(each));
      expect(exact.length).toBeGreaterThan(0);
      expect(
        exact.filter(beyond((each) => (each.depth + 1) * 2 ** -24 + (onAmx(each) ? 2 ** -7 : 0))),
      ).toEqual([]);
    });

    test('give a model the logits of the plain backend', () => {
      expect(gap).toBeLessThan(1e-6);
    });

    if (capability === 'default' && process.arch !== 'arm64') return;

    // After the rotation a line is close to normal, and within 4 deviations. A step of 4 / 127 for rows and 4 / 64
    // for weights gives an error with a deviation of 0.02 / √depth, of which 5 are allowed.
    test('in int8 differ by no more than its steps explain', () => {
      const rounded = cases.filter(quantised);
      expect(Math.max(...rounded.map(({ error }) => error))).toBeGreaterThan(1e-4);
      expect(rounded.filter(beyond(({ depth }) => 0.1 / Math.sqrt(depth)))).toEqual([]);
    });

    test('give the same bits whatever the batch and the number of threads', () => {
      const ours = cases.filter(
        (each) => quantised(each) || (matrixKernels.fp32 !== 'libtorch' && !onAmx(each)),
      );
      expect(ours.filter((each) => !each.sameOnThreads || !each.sameInBatch)).toEqual([]);
    });
  });
}
