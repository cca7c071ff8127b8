// The check that a GPU must pass before it is used.
import { jest } from '@jest/globals';
import { findFault, runTrial } from '../../dist/engine/device-check.js';
import { chooseDevice, trustedDevice, whyNoGpu } from '../../dist/engine/device.js';
import { emulated, onEachGpu } from './support.js';

const on =
  ({ device, job }) =>
  (precision) =>
    runTrial(device, precision, job);
const sound = { fp32: await on(emulated())('fp32'), half: await on(emulated())() };
/** A device that is sound but for one result. */
const spoiled =
  (kind, key, spoil) =>
  async (precision = 'half') =>
    precision === kind ? { ...sound[kind], [key]: spoil(sound[kind][key].slice()) } : sound[precision];

onEachGpu(
  (target) => test('a sound device passes', async () => expect(await findFault(on(target))).toBeUndefined()),
  {
    withFp16: true,
  },
);

test.each([
  ['logits of BERT', (values) => values.with(7, NaN)],
  ['losses of ModernBERT', (values) => values.map((value) => 1.01 * value)],
  ['the change in embeddings.distances of DeBERTa', (values) => values.toReversed()],
  ['the change in crf.transitions of BERT', (values) => values.fill(0)],
])('wrong %s are found', async (key, spoil) => {
  const fault = await findFault(spoiled('fp32', key, spoil));
  expect(fault).toBe(`it disagrees with the CPU on ${key}, in fp32`);
});

test('so are a fault in 16 bits alone, and a step that fails', async () => {
  expect(await findFault(spoiled('half', 'logits of DeBERTa', (values) => values.fill(0)))).toMatch(
    /DeBERTa, in 16 bits/,
  );
  expect(await findFault(on(emulated({ largestBuffer: 1 })))).toMatch(/a small step failed/);
});

test('a device that failed gives way to the CPU with a warning or, if it was named, is an error', () => {
  const warnings = jest.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
  expect([trustedDevice('auto', 'cuda:0', undefined), trustedDevice('auto', 'cuda:0', 'why')]).toEqual([
    'cuda:0',
    'cpu',
  ]);
  expect(warnings.mock.calls).toEqual([
    [expect.stringMatching(/cuda:0 .*\(why\), so the CPU/), 'AcclimateWarning'],
  ]);
  expect(() => trustedDevice('cuda', 'cuda:0', 'why')).toThrow(/failed its check \(why\)/);
  warnings.mockRestore();
});

test('a driver or a card that is too old is named, and GPUs that the user hid are not', () => {
  const old = { version: '13.0', problem: 'CUDA driver version is insufficient', devices: [] };
  expect(whyNoGpu(old, '0')).toMatch(/driver version/);
  expect(() => chooseDevice('cuda', old)).toThrow(/driver version/);
  expect(whyNoGpu({ version: '13.0', devices: [{ capability: 70 }] }, '0')).toMatch(/older/);
  expect([whyNoGpu(old, ''), whyNoGpu(old, '-1'), whyNoGpu({ devices: [] }, '0')]).toEqual(
    Array(3).fill(undefined),
  );
});
