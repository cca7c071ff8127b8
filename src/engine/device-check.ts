// A GPU is trusted only once it has predicted and trained as the CPU does, on small random models.
import { messageOf } from '../errors.js';
import { type Architecture, architectureOf } from '../families/index.js';
import { buildScheme } from '../pipeline/scheme.js';
import { Random } from '../random.js';
import type { CommandSettings, Precision } from './commands.js';
import { EngineScope } from './scope.js';

const SCHEME = buildScheme(['O', 'B-A', 'I-A', 'B-B', 'I-B'], 'bio').tables;
/** Its heads are as wide as BERT's, so that attention takes the same kernels. */
const SIZES = {
  vocab_size: 64,
  hidden_size: 128,
  intermediate_size: 256,
  num_hidden_layers: 2,
  num_attention_heads: 2,
  // Flash attention draws other masks than the CPU.
  attention_probs_dropout_prob: 0,
};
/** Between them, they have every kind of attention, and every block that a GPU runs in a way of its own. */
const MODELS = {
  BERT: { model_type: 'bert' },
  ModernBERT: { model_type: 'modernbert', local_attention: 16 },
  DeBERTa: {
    model_type: 'deberta-v2',
    relative_attention: true,
    pos_att_type: 'c2p|p2c',
    position_buckets: 16,
    share_att_key: true,
    conv_kernel_size: 3,
  },
};
const HEAD = { reads: 'tokens', labels: SCHEME.tags, independent: false } as const;
const LENGTHS = [3, 9, 17, 40, 26, 12];
const WATCHED = /^(embeddings\.(word|distances)|layers\.\d\.(qkv|contract)\.weight|crf\.transitions)$/;
/** The first runs directly, the second is captured as a graph, and the third replays that. */
const STEPS = [
  [0, 1, 2, 3, 4],
  [4, 3, 2, 1, 0],
  [3, 4, 2, 5, 0],
];
/** As a share of the length of the CPU's result. Rounding gives under a fifth of each. */
const TOLERANCE = { fp32: 2e-3, half: 0.15 };

export type Trial = Record<string, ArrayLike<number>>;

function sentences() {
  const random = new Random(1);
  const draw = (count: number, below: number) =>
    Int32Array.from({ length: count }, () => random.below(below));
  const unitRows = Int32Array.from(LENGTHS.flatMap((length) => [...Array(length).keys()].slice(1, -1)));
  return {
    tokens: draw(unitRows.length + 2 * LENGTHS.length, SIZES.vocab_size),
    tokenCounts: Int32Array.from(LENGTHS),
    unitRows,
    unitCounts: Int32Array.from(LENGTHS, (length) => length - 2),
    continues: new Uint8Array(LENGTHS.length),
    classes: draw(unitRows.length, SCHEME.tags),
  };
}

function tryModel(
  architecture: Architecture,
  device: string,
  precision: Precision | undefined,
  job: CommandSettings,
) {
  return EngineScope.run(job, async (scope): Promise<Trial> => {
    // Weights as small as a new model's would leave attention uniform, and every activation linear.
    const model = await scope.make('loadModel', {
      architecture,
      weights: [],
      device,
      seed: 1,
      spread: 0.09,
    });
    const { classes, ...columns } = sentences();
    const corpus = await scope.make('createCorpus', {});
    await scope.call('extendCorpus', { corpus, sequences: columns });
    const sequences = Int32Array.from(LENGTHS.keys());
    const shared = { model, corpus, mostTokens: 512, precision, temperature: 1 };
    const logits = await scope.make('encode', { ...shared, sequences });

    const charts = await scope.make('createCharts', {
      scheme: await scope.make('createScheme', SCHEME),
      temperature: 1,
    });
    // Every other unit is outside, or of one type, and the rest are free.
    const sets = Uint8Array.of(1, 0, 0, 0, 0, 0, 1, 1, 0, 0);
    const kinds = classes.map((tag, unit) => (unit % 2 ? -1 : tag % 2));
    const constraints = { sets, kinds, joins: new Int8Array(kinds.length).fill(-1) };
    await scope.call('constrainCharts', { charts, corpus, sequences, constraints });
    const terms = [
      { charts, weight: 1 },
      { labels: await scope.make('createClassLabels', { ...shared, classes }), weight: 1 },
    ];
    // With so large an epsilon a step follows its gradient, and does not magnify the rounding.
    const optimizer = { epsilon: 1, weightDecay: 0, clipNorm: 1, negligibleLoss: 0 };
    const trainer = await scope.make('createTrainer', {
      ...shared,
      ...optimizer,
      frozenDepth: 0,
      dropout: true,
      seed: 0,
    });
    // A replay that read an earlier step's inputs would show.
    for (const batch of STEPS)
      await scope.call('step', { trainer, sequences: Int32Array.from(batch), terms, learningRate: 0.02 });

    const trial: Trial = {
      logits: await scope.call('readLogits', { logits }),
      losses: (await scope.call('drain', { trainer })).losses,
    };
    const student = await scope.make('student', { trainer });
    for (const { name } of architecture.parameters.filter((own) => WATCHED.test(own.name))) {
      const before = await scope.call('readTensor', { model, name });
      const after = await scope.call('readTensor', { model: student, name });
      trial[`the change in ${name}`] = after.map((value, index) => value - before[index]);
    }
    return trial;
  });
}

export async function runTrial(device: string, precision: Precision | undefined, job: CommandSettings = {}) {
  const all: Trial = {};
  for (const [family, config] of Object.entries(MODELS)) {
    const own = await tryModel(architectureOf({ ...config, ...SIZES }, HEAD), device, precision, job);
    for (const [what, values] of Object.entries(own)) all[`${what} of ${family}`] = values;
  }
  return all;
}

/** ‖found − expected‖ / ‖expected‖ */
function distance(found: ArrayLike<number>, expected: ArrayLike<number>): number {
  let [gap, size] = [0, 0];
  for (let index = 0; index < expected.length; index++) {
    gap += (found[index] - expected[index]) ** 2;
    size += expected[index] ** 2;
  }
  return Math.sqrt(gap / size);
}

/** How a device's trials differ from the CPU's, if they do by more than rounding. */
export async function findFault(run: (precision: Precision | undefined) => Promise<Trial>) {
  const expected = await runTrial('cpu', 'fp32', { threads: 1 });
  for (const kind of ['fp32', 'half'] as const) {
    const bits = kind === 'fp32' ? 'in fp32' : 'in 16 bits';
    try {
      const found = await run(kind === 'fp32' ? 'fp32' : undefined);
      const wrong = Object.keys(expected).find(
        (key) => !(distance(found[key], expected[key]) <= TOLERANCE[kind]),
      );
      if (wrong) return `it disagrees with the CPU on ${wrong}, ${bits}`;
    } catch (error) {
      return `a small step failed ${bits}: ${messageOf(error).split('\n')[0]}`;
    }
  }
  return undefined;
}
