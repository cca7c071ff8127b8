// The GPU's CRF, in fp32, against the CPU's, which is in double precision and shares no scan with it.
import { probe } from '../native/probes.js';
import { CPU, distance, emulated, generator, onEachGpu, schemeOf } from './support.js';

function inspect({ device, job }, { types, name, length, spread = 3, moves = 1, threshold = 0.9, ...cuts }) {
  const tables = schemeOf(types, name);
  const random = generator(length + types);
  const draw = (count, scale) => Float32Array.from({ length: count }, () => scale * random());
  const { tags } = tables;
  const scores = {
    logits: draw(length * tags, spread),
    sourceLogits: draw(length * tags, spread),
    transitions: draw(tags * tags, moves),
    start: draw(tags, moves),
  };
  return probe(
    'inspectCrf',
    { scheme: tables, ...scores, temperature: 0.7, threshold, device, ...cuts },
    job,
  );
}

const CASES = [
  ['one unit', { types: 2, length: 1 }],
  ['two units', { types: 2, length: 2 }],
  ['tags that must close', { types: 2, name: 'bioes', length: 9 }],
  ['a window between cuts', { types: 2, name: 'bioes', length: 6, cutBefore: true, cutAfter: true }],
  ['65 tags', { types: 32, length: 30 }],
  ['more tags than threads', { types: 260, length: 2, spread: 12 }],
  ['a long chain', { types: 3, length: 2000 }],
  ['scores whose exponentials underflow', { types: 3, length: 12, spread: 150, moves: 100 }],
  ['ties everywhere', { types: 2, length: 1, spread: 0, moves: 0, threshold: 0.5 }],
  ['a threshold of 0', { types: 3, length: 8, threshold: 0 }],
  ['a threshold near 1', { types: 3, length: 8, spread: 8, threshold: 0.9999999 }],
];

const rows = (values, width) =>
  Array.from({ length: values.length / width }, (_, row) => [
    ...values.subarray(row * width, (row + 1) * width),
  ]);

onEachGpu((target) => {
  test.each(CASES)('agrees with the CPU on %s', async (_, given) => {
    const [actual, expected] = [await inspect(target, given), await inspect(CPU, given)];
    expect(actual.path).toEqual(expected.path);
    expect(rows(actual.chart, 3).map(String).sort()).toEqual(rows(expected.chart, 3).map(String).sort());
    expected.moveGradient = expected.moveGradient.subarray(0, actual.moveGradient.length);
    const measures = ['logPartition', 'marginals', 'logPaths', 'loss', 'logitGradient', 'moveGradient'];
    for (const name of measures)
      expect([name, distance(actual[name], expected[name], 1) < 2e-5]).toEqual([name, true]);
    for (const name of ['entities', 'argmaxEntities']) {
      const near = rows(expected[name], 4).map((entity) => entity.with(3, expect.closeTo(entity[3], 4)));
      expect(rows(actual[name], 4)).toEqual(near);
    }
  });
});

test.each(CASES)('the order of threads changes no bit on %s', async (_, given) => {
  expect(await inspect(emulated({ backwards: true }), given)).toEqual(await inspect(emulated(), given));
});
