import { makeSoftLabels } from '../support/engine.js';
import { parametersOf, TAGGER, withModel } from './support.js';

/** Of several sizes and in several buckets. The last is a replay on other sentences, with more padding. */
export const BATCHES = [
  [0, 1, 2, 4, 6, 7, 8, 9],
  [5, 3, 10],
  [11, 12, 13, 14, 15, 16, 17, 18],
  [19, 5, 20],
  [21, 22, 23, 0, 9, 8, 2, 1],
  [5, 21, 3],
  [3, 4, 10, 12, 14, 16, 20, 23],
];

async function makeTerms({ scope, model, corpus, scheme, all }, { terms, frozenDepth }, cache) {
  const logits = await scope.make('encode', {
    model,
    corpus,
    sequences: all,
    mostTokens: 500,
    precision: 'fp32',
  });
  const makers = {
    async charts() {
      const charts = await scope.make('createCharts', { scheme, temperature: 1.5 });
      await scope.call('buildCharts', { model, charts, logits, threshold: 0.6 });
      return charts;
    },
    labels() {
      // Soft targets so near the model's own output would leave a gradient that is mostly cancellation.
      const teaching = { temperature: 2, sharpen: true, hard: true, threshold: 0.4 };
      return makeSoftLabels(scope, { model, corpus, logits, sequences: all, ...teaching });
    },
    teacher: () =>
      scope.make('createMeanTeacher', { model, frozenDepth, cache, smoothing: 0.5, temperature: 1.2 }),
  };
  const made = [];
  for (const kind of terms) made.push({ [kind]: await makers[kind]() });
  return made;
}

/** Gives `work` a trainer, with a `step(index)` whose weights and learning rate differ each time. */
export function withTrainer(target, given, work) {
  const plan = { config: TAGGER, terms: ['charts'], frozenDepth: 0, learningRate: 1e-3, ...given };
  const { config, frozenDepth, precision, cacheBytes } = plan;
  return withModel(target, config, async (loaded) => {
    const { scope, architecture, model, corpus } = loaded;
    const cache =
      cacheBytes && (await scope.make('createCache', { depth: frozenDepth, bytes: cacheBytes, precision }));
    const trainer = await scope.make('createTrainer', {
      ...{ model, corpus, cache, frozenDepth, precision, mostTokens: 4096, dropout: true, seed: 7 },
      // A large epsilon keeps Adam from magnifying the rounding of gradients that should be 0.
      ...{ epsilon: 1e-3, weightDecay: 0.1, clipNorm: 0, negligibleLoss: 0 },
      ...plan.trainer,
    });
    const student = await scope.make('student', { trainer });
    const terms = await makeTerms(loaded, plan, cache);
    const step = (index, { by = scope, scale = 1 } = {}) =>
      by.call('step', {
        trainer,
        sequences: Int32Array.from(BATCHES[index % BATCHES.length]),
        terms: terms.map((term, place) => ({ ...term, weight: scale * (1 + 0.2 * index + place) })),
        learningRate: plan.learningRate * (1 + index),
      });
    const trained = parametersOf(architecture).flatMap(({ name, stage }) =>
      stage >= frozenDepth ? name : [],
    );
    const read = async (which) =>
      Object.fromEntries(
        await Promise.all(trained.map(async (n) => [n, await scope.call('readTensor', which(n))])),
      );
    const weights = () => read((name) => ({ model: student, name }));
    const outcome = async () => ({
      history: await scope.call('drain', { trainer }),
      gradients: await read((name) => ({ trainer, name })),
      weights: await weights(),
    });
    return work({ ...loaded, trainer, terms, step, weights, outcome });
  });
}

/** The losses of all BATCHES, the gradients of the last, and the weights after it. */
export function train(target, plan) {
  return withTrainer(target, plan, async ({ step, outcome }) => {
    for (const index of BATCHES.keys()) await step(index);
    return outcome();
  });
}
