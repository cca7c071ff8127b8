// ModernBERT and DeBERTa, against careful PyTorch and transformers. Speed does not depend on the weights, so
// they are random, in the shapes of ModernBERT-base and deberta-v3-base.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { timed } from '../../dist/bench/timing.js';
import { adapt, load } from '../../dist/index.js';
import { predict } from './predict.js';
import { askPython } from './python.js';
import { peersFolder, requireAgreement, say, shortSentences } from './support.js';

const SHAPES = {
  modernbert: {
    num_hidden_layers: 22,
    bos_token_id: null,
    eos_token_id: null,
    cls_token_id: null,
    sep_token_id: null,
  },
  'deberta-v2': {
    ...{ num_hidden_layers: 12, hidden_size: 768, num_attention_heads: 12, intermediate_size: 3072 },
    ...{ relative_attention: true, position_buckets: 256, pos_att_type: ['p2c', 'c2p'], share_att_key: true },
    ...{ norm_rel_ebd: 'layer_norm', position_biased_input: false },
  },
};
const SETTINGS = { temperature: 2.56, threshold: 0.95, learningRate: 9e-6, batchSize: 50 };

/**
 * A whole PTST run: by default, and with every layer trained, where no cache helps.
 * @param {import('./support.js').Context} context @param {number} layers
 */
async function train({ tagger, documents, threads, quick }, layers) {
  const model = await load(tagger, { device: 'cpu', threads, units: 'words', scheme: 'bio' });
  const { texts, tokens, ...tokenized } = await shortSentences(model, documents, quick ? 20 : 200);
  const runs = [];
  for (const own of [
    { frozenLayers: layers >> 1, epochs: 5 },
    { frozenLayers: 0, epochs: 2 },
  ]) {
    say(`PTST with ${own.frozenLayers} frozen layers`);
    const settings = { ...SETTINGS, ...own };
    const { result, seconds } = await timed(() =>
      adapt({ model, data: texts, method: { name: 'ptst', guard: false, ...settings } }),
    );
    await result.model.dispose();
    const peer = askPython(['scripts/bench/peers.py', 'careful'], {
      model: tagger,
      ...tokenized,
      ...settings,
      threads,
      seed: 0,
    });
    requireAgreement(
      "the charts' size",
      result.report.charts?.medianLog10Paths ?? NaN,
      peer.medianLog10Paths,
      0.01,
    );
    const trainSeconds = result.report.seconds.train;
    runs.push({ ...own, tokens, seconds, trainSeconds, peer, timesOurs: peer.seconds / seconds });
  }
  await model.dispose();
  return runs;
}

/** @param {import('./support.js').Context} context */
export async function families(context) {
  const source = await load(context.tagger, { device: 'cpu' });
  const tagger = await peersFolder(source, context);
  await source.dispose();
  const results = [];
  for (const [type, shape] of Object.entries(SHAPES)) {
    say(type);
    const own = {
      ...context,
      scratch: join(context.scratch, type),
      tagger: join(context.scratch, type, 'tagger'),
    };
    const config = { model_type: type, ...shape, ...(context.quick && { num_hidden_layers: 2 }) };
    mkdirSync(own.scratch);
    askPython(['scripts/bench/random_tagger.py'], { tagger, config, folder: own.tagger });
    results.push({
      type,
      train: await train(own, config.num_hidden_layers),
      predict: await predict(own, false),
    });
  }
  return results;
}
