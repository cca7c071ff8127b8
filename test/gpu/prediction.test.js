import {
  AVERAGING,
  CLASSIFIER,
  DEBERTA_V2,
  DEBERTA_V3,
  distance,
  emulated,
  MODERNBERT,
  MULTI_LABEL,
  ODD,
  onEachGpu,
  TAGGER,
  PLAIN,
  withModel,
} from './support.js';

function predict(target, config, { precision, mostTokens = 100, cacheDepth } = {}) {
  return withModel(target, config, async ({ scope, model, corpus, scheme, all }) => {
    const cache =
      cacheDepth && (await scope.make('createCache', { depth: cacheDepth, bytes: 1e4, precision }));
    const given = { model, corpus, sequences: all, mostTokens, precision, cache };
    const logits = await scope.make('encode', given);
    const decoding = { models: [model], logits: [logits], scheme, temperature: 1, decoder: 'viterbi' };
    return {
      logits: await scope.call('readLogits', { logits }),
      entities: config.head.reads === 'tokens' ? await scope.call('decode', decoding) : undefined,
    };
  });
}

const MODELS = [
  ['a tagger', TAGGER],
  ['a classifier', CLASSIFIER],
  ['heads of an odd size, with ReLU', ODD],
  ['ELECTRA', MULTI_LABEL],
  ['ModernBERT', MODERNBERT],
  ['ModernBERT, on the mean of its tokens', AVERAGING],
  ['DeBERTa-v3', DEBERTA_V3],
  ['DeBERTa-v2', DEBERTA_V2],
];

onEachGpu(
  (target) => {
    test.each(MODELS)('fp32 logits match the plain backend for %s', async (_, config) => {
      const { logits } = await predict(PLAIN, config);
      for (const cacheDepth of [undefined, 2, 3]) {
        const actual = await predict(target, config, { precision: 'fp32', cacheDepth });
        expect(distance(actual.logits, logits)).toBeLessThan(1e-5);
      }
    });

    test('entities and their probabilities match the plain backend', async () => {
      const { scores, ...spans } = (await predict(PLAIN, TAGGER)).entities;
      const { entities } = await predict(target, TAGGER, { precision: 'fp32' });
      expect(scores.length).toBeGreaterThan(50);
      expect(entities).toMatchObject(spans);
      expect(distance(entities.scores, scores)).toBeLessThan(1e-5);
    });
  },
  { withCpu: true },
);

onEachGpu(
  (target) => {
    test.each(MODELS)('logits have 16 bits by default for %s', async (_, config) => {
      const gap = distance((await predict(target, config)).logits, (await predict(PLAIN, config)).logits);
      expect(gap).toBeLessThan(5 * target.halfEpsilon);
      expect(gap).toBeGreaterThan(target.halfEpsilon / 5);
    });

    test('a width that the kernels cannot take is a clear error', async () => {
      await expect(predict(target, { ...TAGGER, intermediate_size: 30 })).rejects.toMatchObject({
        code: 'MODEL_UNSUPPORTED',
      });
    });
  },
  { withFp16: true },
);

test('prediction goes on in smaller batches when memory runs out', async () => {
  const given = { precision: 'fp32', mostTokens: 4096 };
  // The queries, keys and values of the longest sentence just fit.
  const largestBuffer = 140 * 3 * TAGGER.hidden_size * 4;
  const { logits } = await predict(emulated({ largestBuffer }), TAGGER, given);
  expect(distance(logits, (await predict(PLAIN, TAGGER)).logits)).toBeLessThan(1e-5);
  await expect(predict(emulated({ largestBuffer: largestBuffer - 1 }), TAGGER, given)).rejects.toMatchObject({
    code: 'OUT_OF_MEMORY',
    message: expect.stringContaining('one sentence at a time'),
  });
});
