// What gpu.js measures on: RoBERTa-base's shape with 65 tags, or a tiny model that only proves the plumbing.
import { architectureOf } from '../../dist/families/index.js';
import { buildScheme } from '../../dist/pipeline/scheme.js';

const BASE = {
  shape: { vocabulary: 50265, hidden: 768, intermediate: 3072, layers: 12, heads: 12, labels: 65 },
  counts: { adapted: 2000, predicted: 40_000, stepTokens: 16_384, steps: 20, crfChains: 50, crfRepeats: 100 },
  settings: { frozenLayers: 6, batchSize: 50, epochs: 5, rounds: 3, crfLength: 30, matmulSize: 8192 },
};

const TINY = {
  shape: { vocabulary: 100, hidden: 32, intermediate: 64, layers: 2, heads: 2, labels: 5 },
  counts: { adapted: 24, predicted: 40, stepTokens: 256, steps: 2, crfChains: 4, crfRepeats: 2 },
  settings: { frozenLayers: 1, batchSize: 8, epochs: 2, rounds: 1, crfLength: 6, matmulSize: 64 },
};

/** @typedef {{ tokens: number[], rows: number[] }} Sentence */
/** @typedef {ReturnType<typeof makeWorkload>} Workload */

/** @param {boolean} tiny */
export function makeWorkload(tiny) {
  const { shape, counts, settings } = tiny ? TINY : BASE;
  let state = 1;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  /** About as in news text: a median of 26 tokens, a long tail, and four words to five tokens. */
  const sentence = () => {
    const length = Math.min(Math.max(Math.round(26 * Math.exp(0.5 * normal())), 3), 128);
    const tokens = Array.from({ length }, () => Math.floor(uniform() * shape.vocabulary));
    return { tokens, rows: [...tokens.keys()].slice(1, -1).filter((row) => row === 1 || uniform() < 0.8) };
  };
  const step = [];
  for (
    let tokens = 0, next = sentence();
    (tokens += next.tokens.length) <= counts.stepTokens;
    next = sentence()
  ) {
    step.push(next);
  }
  const labels = Array.from({ length: shape.labels }, (_, tag) =>
    tag ? `${'IB'[tag % 2]}-${(tag - 1) >> 1}` : 'O',
  );
  const config = {
    ...{
      model_type: 'roberta',
      vocab_size: shape.vocabulary,
      max_position_embeddings: 514,
      type_vocab_size: 1,
    },
    ...{ hidden_size: shape.hidden, intermediate_size: shape.intermediate, layer_norm_eps: 1e-5 },
    ...{ num_hidden_layers: shape.layers, num_attention_heads: shape.heads },
  };
  return {
    ...counts,
    // Random weights give flat scores. This temperature makes their charts about as small as a trained model's.
    settings: { ...settings, temperature: 0.1, threshold: 0.95, learningRate: 9e-6 },
    shape: { ...shape, positions: config.max_position_embeddings, firstPosition: 2 },
    architecture: architectureOf(config, { reads: 'tokens', labels: shape.labels, independent: false }),
    tables: buildScheme(labels, 'bio').tables,
    step,
    adapted: Array.from({ length: counts.adapted }, sentence),
    predicted: Array.from({ length: counts.predicted }, sentence),
    crfLogits: Float32Array.from(
      { length: counts.crfChains * settings.crfLength * shape.labels },
      () => 3 * normal(),
    ),
  };
}

/**
 * The arithmetic of the layers' products in a step that trains them all. Padding and rows that nothing reads
 * do not count.
 * @param {Workload} workload
 */
export function stepFlops({ step, shape: { hidden, intermediate, layers } }) {
  let flops = 0;
  for (const { tokens, rows } of step) {
    const qkv = 6 * tokens.length * hidden ** 2;
    const attention = 4 * tokens.length ** 2 * hidden;
    const rest = (2 * hidden ** 2 + 4 * hidden * intermediate) * ((layers - 1) * tokens.length + rows.length);
    // Each product has two in the backward pass, but the first layer's input needs no gradient.
    flops += 3 * (layers * (qkv + attention) + rest) - qkv;
  }
  return flops;
}
