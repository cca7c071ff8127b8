// Charts from gold spans, through goldConstraints and the engine, against enumeration.
import { EngineScope } from '../../dist/engine/index.js';
import { architectureOf } from '../../dist/families/index.js';
import { goldConstraints } from '../../dist/tasks/tagging/constraints.js';
import { buildScheme } from '../../dist/pipeline/scheme.js';
import { Random } from '../../dist/random.js';
import { DEVICE, makeCorpus, randomSequences, range, tinySpec, TRAINING } from '../support/engine.js';
import { chartedPaths, distribution, entitiesOf, legalPaths, SCHEMES } from './enumeration.js';

const LENGTH = 4;

/** One sentence, whose unit n is its character n, cut into windows of `unitCounts`. */
function blockOf(document, unitCounts) {
  const unitStarts = Int32Array.from(range(LENGTH));
  return {
    parts: [{ document, segments: [{ offset: 0 }], last: true }],
    tokenized: {
      sequenceCounts: Int32Array.of(unitCounts.length),
      unitCounts: Int32Array.from(unitCounts),
      unitStarts,
      unitEnds: unitStarts.map((start) => start + 1),
    },
  };
}

const spansOf = (scheme, path) =>
  entitiesOf(scheme, path).map(({ first, last, type }) => ({ start: first, end: last + 1, label: type }));

function obeys(scheme, path, { spans, complete }) {
  const own = spansOf(scheme, path);
  const holds = ({ start, end, label }) =>
    label === 'O'
      ? own.every((span) => span.end <= start || span.start >= end)
      : own.some((span) => span.start === start && span.end === end && span.label === label);
  return spans.every(holds) && (!complete || own.length === spans.length);
}

/** Lends `work` a model with the scheme's tags and a new head, and one sentence in windows. */
function withSentence(name, unitCounts, work) {
  return EngineScope.run({ threads: 1 }, async (scope) => {
    const { encoder, weights } = await tinySpec({ name: 'bert-tagger' });
    const tags = SCHEMES[name].length;
    const model = await scope.make('loadModel', {
      architecture: architectureOf(encoder, { reads: 'tokens', labels: tags, independent: false }),
      weights: weights.filter((weight) => !weight.name.startsWith('head.')),
      device: DEVICE,
      seed: 0,
    });
    const windows = randomSequences(
      unitCounts.map((count) => count + 2),
      'pieces',
    );
    const corpus = await makeCorpus(
      scope,
      windows.map((each, index) => ({ ...each, continues: index > 0 })),
    );
    const built = buildScheme(SCHEMES[name], name);
    const scheme = await scope.make('createScheme', built.tables);
    const sequences = Int32Array.from(range(windows.length));
    const temperature = 0.1;
    const logits = await scope.make('encode', { model, corpus, sequences, mostTokens: 64 });
    const trainer = await scope.make('createTrainer', { ...TRAINING, frozenDepth: 4, model, corpus });
    const empty = () => scope.make('createCharts', { scheme, temperature });
    return work({
      chain: { scheme: name, temperature, transitions: Array(tags ** 2).fill(0), start: Array(tags).fill(0) },
      values: await scope.call('readLogits', { logits }),
      async goldCharts(document) {
        const charts = await empty();
        const constraints = goldConstraints(blockOf(document, unitCounts), built);
        await scope.call('constrainCharts', { charts, corpus, sequences, constraints });
        return charts;
      },
      async sourceCharts(threshold) {
        const charts = await empty();
        await scope.call('buildCharts', { charts, model, logits, threshold });
        return charts;
      },
      async loss(charts, sequence = 0) {
        const step = { trainer, sequences: Int32Array.of(sequence), terms: [{ charts, weight: 1 }] };
        return (await scope.call('step', { ...step, learningRate: 0 })).loss;
      },
      meet: async (charts, other) =>
        (await scope.call('compareCharts', { charts, other, corpus, sequences }))[0],
    });
  });
}

describe.each(Object.keys(SCHEMES))('under %s', (scheme) => {
  const shape = { scheme, length: LENGTH, cutBefore: false, cutAfter: false };
  const paths = legalPaths(shape);
  // Spans of a random path, or some of them with a stretch that is known to be no entity.
  const random = new Random(2);
  const documents = range(40).map((index) => {
    const path = paths[random.below(paths.length)];
    const spans = spansOf(scheme, path);
    if (index % 2 === 0) return { spans, complete: true };
    const outside = path.findIndex((tag) => SCHEMES[scheme][tag] === 'O');
    const blank = outside < 0 ? [] : [{ start: outside, end: outside + 1, label: 'O' }];
    return { spans: [...spans, ...blank].filter(() => random.fraction() < 0.6), complete: false };
  });
  // Under IOB1 an entity has two spellings, B-X … and I-X …, and both are gold.
  const obeying = (document) => paths.filter((path) => obeys(scheme, path, document));

  test('the loss of gold, whole or partial, is −log P(the paths that have those spans)', () =>
    withSentence(scheme, [LENGTH], async ({ chain, values, goldCharts, loss }) => {
      const partition = (chosen) => distribution({ ...chain, ...shape }, values, chosen).logPartition;
      for (const document of documents)
        expect(await loss(await goldCharts(document))).toBeCloseTo(
          partition(paths) - partition(obeying(document)),
          4,
        );
    }));

  test('gold meets the source’s chart if and only if they share a path', () =>
    withSentence(scheme, [LENGTH], async ({ chain, values, goldCharts, sourceCharts, meet }) => {
      const whole = { ...chain, ...shape };
      const charted = new Set(chartedPaths(whole, distribution(whole, values), 0.9).map(String));
      const charts = await sourceCharts(0.9);
      const expected = documents.map((document) =>
        Number(obeying(document).some((path) => charted.has(String(path)))),
      );
      const found = [];
      for (const document of documents) found.push(await meet(charts, await goldCharts(document)));
      expect(found).toEqual(expected);
      expect(new Set(expected).size).toBe(2);
    }));

  test('gold in two windows fixes the spans within each, and leaves open whether one crosses the cut', () =>
    withSentence(scheme, [2, 2], async ({ chain, values, goldCharts, loss }) => {
      for (const document of documents.filter(({ complete }) => complete)) {
        const charts = await goldCharts(document);
        for (const window of [0, 1]) {
          const own = { ...chain, length: 2, cutBefore: window === 1, cutAfter: window === 0 };
          const logits = values.subarray((window * values.length) / 2);
          const spans = document.spans
            .map(({ start, end, label }) => ({
              start: Math.max(start - 2 * window, 0),
              end: Math.min(end - 2 * window, 2),
              label,
            }))
            .filter(({ start, end }) => start < end);
          const gold = legalPaths(own).filter((path) => obeys(scheme, path, { spans, complete: true }));
          const expected =
            distribution(own, logits).logPartition - distribution(own, logits, gold).logPartition;
          expect(await loss(charts, window)).toBeCloseTo(expected, 4);
        }
      }
    }));
});
