import { buildScheme } from '../../dist/pipeline/scheme.js';
import { Random } from '../../dist/random.js';
import { probe } from '../native/probes.js';
import { range } from '../support/engine.js';
import { largestGap } from '../support/numbers.js';
import { reference } from '../support/python.js';
import { chartedPaths, distribution, entitiesOf, legalPaths, SCHEMES } from './enumeration.js';

const TAGS_65 = ['O', ...range(32).flatMap((type) => [`B-T${type}`, `I-T${type}`])];

function randomChain(random, { tags, length, spread = 6, moveSpread = 2, ...rest }) {
  const draw = (count, width) => Float32Array.from(range(count), () => (random.fraction() - 0.5) * width);
  return {
    ...{ tags, length, cutBefore: false, cutAfter: false, ...rest },
    logits: draw(length * tags.length, spread),
    sourceLogits: draw(length * tags.length, spread),
    transitions: draw(tags.length ** 2, moveSpread),
    start: draw(tags.length, moveSpread),
    temperature: [0.5, 1, 2.56][random.below(3)],
    threshold: [0, 0.5, 0.8, 0.95][random.below(4)],
  };
}

const inspect = (chain) =>
  probe('inspectCrf', { ...chain, scheme: buildScheme(chain.tags, chain.scheme).tables });

const rowsOf = (flat, width) =>
  range(flat.length / width).map((row) => [...flat.slice(row * width, (row + 1) * width)]);

/** As rows of first, last, type and probability. */
function entityRows({ scheme, tags }, { paths, probabilities }, path) {
  const { types } = buildScheme(tags, scheme);
  const whole = entitiesOf(scheme, path).filter(({ opens, closes }) => opens && closes);
  return whole.flatMap(({ first, last, type }) => {
    const has = (other) =>
      entitiesOf(scheme, other).some((run) => run.first === first && run.last === last && run.type === type);
    const probability = paths.reduce((sum, other, index) => sum + (has(other) ? probabilities[index] : 0), 0);
    return [first, last, types.indexOf(type), probability];
  });
}

async function expectEnumeration(chain) {
  const found = await inspect(chain);
  const all = distribution(chain, chain.logits);
  const inChart = chartedPaths(chain, distribution(chain, chain.sourceLogits), chain.threshold);
  const charted = distribution(chain, chain.logits, inChart);
  const bestTags = rowsOf(chain.logits, chain.tags.length).map((row) => row.indexOf(Math.max(...row)));
  const expected = {
    logPartition: [all.logPartition],
    marginals: all.marginals,
    pairs: all.pairs,
    path: all.path,
    entities: entityRows(chain, all, all.path),
    argmaxEntities: entityRows(chain, all, bestTags),
    logPaths: [Math.log(inChart.length)],
    loss: [all.logPartition - charted.logPartition],
    logitGradient: all.marginals.map((value, at) => (value - charted.marginals[at]) / chain.temperature),
    moveGradient: all.moves.map((value, at) => value - charted.moves[at]),
  };
  // Only the gradient of the logits is kept in single precision.
  const isWrong = (name) =>
    !(largestGap(found[name], expected[name]) < (name === 'logitGradient' ? 2e-7 : 1e-9));
  expect(Object.keys(expected).filter(isWrong)).toEqual([]);

  const edges = new Set(rowsOf(found.chart, 3).map(String));
  const origin = chain.tags.length + Number(chain.cutBefore);
  const isInside = (path) =>
    path.every((tag, unit) => edges.has(String([unit, path[unit - 1] ?? origin, tag])));
  expect(legalPaths(chain).filter(isInside)).toEqual(inChart);
}

describe.each(Object.keys(SCHEMES))('under %s, every quantity equals enumeration', (scheme) => {
  const tags = SCHEMES[scheme];
  test.each([
    ['a whole sentence', false, false],
    ['a window cut before', true, false],
    ['a window cut after', false, true],
    ['a window cut at both ends', true, true],
  ])('on %s of 1 to 4 units', async (_, cutBefore, cutAfter) => {
    const random = new Random(7);
    for (const draw of range(16))
      await expectEnumeration(
        randomChain(random, { scheme, tags, length: 1 + (draw % 4), cutBefore, cutAfter }),
      );
  });

  test.each([
    ['emissions', { spread: 2000 }],
    ['transitions', { moveSpread: 2000 }],
    ['emissions and transitions near underflow', { spread: 300, moveSpread: 390 }],
  ])('with %s far apart', async (_, spreads) => {
    const random = new Random(11);
    for (const draw of range(12))
      await expectEnumeration(randomChain(random, { scheme, tags, length: 1 + (draw % 4), ...spreads }));
  });
});

test('at 65 tags, the partition, the marginals and the best path equal torch-struct’s', async () => {
  const random = new Random(3);
  const chains = [2, 9, 17].map((length) => randomChain(random, { scheme: 'bio', tags: TAGS_65, length }));
  const plain = (chain) =>
    JSON.parse(JSON.stringify(chain, (_, value) => (value.buffer ? [...value] : value)));
  for (const [index, expected] of reference('struct_crf.py', chains.map(plain)).entries()) {
    const found = await inspect(chains[index]);
    expect(found.logPartition[0]).toBeCloseTo(expected.logPartition, 8);
    expect(largestGap(found.pairs, expected.pairs)).toBeLessThan(1e-9);
    expect([...found.path]).toEqual(expected.path);
  }
});

test.each([6, 2000])('512 units with scores %d apart stay finite, and sum to 1', async (spread) => {
  const found = await inspect(
    randomChain(new Random(5), { scheme: 'bio', tags: TAGS_65, length: 512, spread }),
  );
  expect(Object.keys(found).filter((name) => !found[name].every(Number.isFinite))).toEqual([]);
  const totals = (flat) => rowsOf(flat, 65).map((row) => row.reduce((a, b) => a + b));
  expect(largestGap(totals(found.marginals), Array(512).fill(1))).toBeLessThan(1e-8);
  expect(largestGap(totals(found.logitGradient), Array(512).fill(0))).toBeLessThan(1e-5);
  expect(found.loss[0]).toBeGreaterThan(0);
});

test('a chart with a threshold of 1 holds all of the probability', async () => {
  const chain = {
    ...randomChain(new Random(1), { scheme: 'bio', tags: SCHEMES.bio, length: 4 }),
    threshold: 1,
  };
  const { loss, logPaths } = await inspect(chain);
  expect(loss[0]).toBeCloseTo(0, 10);
  expect(Math.exp(logPaths[0])).toBeCloseTo(legalPaths(chain).length, 6);
});
