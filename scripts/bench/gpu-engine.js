// The engine's side of gpu.js. Like its peers, it starts from token ids and a loaded model.
import { INFERENCE_TOKENS, EngineScope } from '../../dist/engine/index.js';
import { countFrom } from '../../dist/numbers.js';
import { probe } from '../../test/native/probes.js';

/** @typedef {import('./gpu-workload.js').Sentence} Sentence */
/** @template {string} Kind @typedef {import('../../dist/engine/index.js').Handle<Kind>} Handle */
/**
 * @typedef {object} Bench
 * @property {EngineScope} scope
 * @property {Handle<'model'>} model
 * @property {Handle<'scheme'>} scheme
 * @property {import('./gpu-workload.js').Workload} workload
 */

/** @param {Sentence[]} sentences */
function columnsOf(sentences) {
  return {
    tokens: Int32Array.from(sentences.flatMap(({ tokens }) => tokens)),
    tokenCounts: Int32Array.from(sentences, ({ tokens }) => tokens.length),
    unitRows: Int32Array.from(sentences.flatMap(({ rows }) => rows)),
    unitCounts: Int32Array.from(sentences, ({ rows }) => rows.length),
    continues: new Uint8Array(sentences.length),
  };
}

/**
 * The median of some rounds, after one to warm up.
 * @template {object} Found
 * @param {Bench} bench
 * @param {(bench: Bench) => Promise<Found>} work
 */
async function timed(bench, work) {
  const rounds = [];
  let found = await bench.scope.nested((scope) => work({ ...bench, scope }));
  while (rounds.length < bench.workload.settings.rounds) {
    const started = performance.now();
    found = await bench.scope.nested((scope) => work({ ...bench, scope }));
    rounds.push((performance.now() - started) / 1000);
  }
  return { seconds: [...rounds].sort((a, b) => a - b)[rounds.length >> 1], rounds, ...found };
}

/** @param {Bench} bench @param {ReturnType<typeof columnsOf>} columns @param {Handle<'cache'>} [cache] */
async function encode({ scope, model }, columns, cache) {
  const corpus = await scope.make('createCorpus', {});
  await scope.call('extendCorpus', { corpus, sequences: columns });
  const sequences = countFrom(0, columns.continues.length);
  const given = { model, corpus, sequences, cache, mostTokens: INFERENCE_TOKENS };
  return { corpus, sequences, logits: await scope.make('encode', given) };
}

/**
 * Charts the sentences, and gives what steps on them need.
 * @param {Bench} bench @param {ReturnType<typeof columnsOf>} columns @param {number} frozenDepth
 */
async function prepare(bench, columns, frozenDepth) {
  const { scope, model, scheme, workload } = bench;
  const { temperature, threshold, learningRate } = workload.settings;
  const cache = await scope.make('createCache', { depth: frozenDepth, bytes: 2 ** 30 });
  const { corpus, sequences, logits } = await encode(bench, columns, cache);
  const charts = await scope.make('createCharts', { scheme, temperature });
  await scope.call('buildCharts', { model, charts, logits, threshold });
  const trainer = await scope.make('createTrainer', {
    ...{ model, corpus, cache, frozenDepth, mostTokens: workload.stepTokens, dropout: true, seed: 0 },
    ...{ epsilon: 1e-8, weightDecay: 0, clipNorm: 0, negligibleLoss: 0 },
  });
  /** @param {Int32Array} batch */
  const step = (batch) =>
    scope.call('step', { trainer, sequences: batch, terms: [{ charts, weight: 1 }], learningRate });
  return { sequences, step, drain: () => scope.call('drain', { trainer }) };
}

/** @param {Bench} bench */
function timePtst(bench) {
  const { frozenLayers, epochs, batchSize } = bench.workload.settings;
  const columns = columnsOf(bench.workload.adapted);
  return timed(bench, async (round) => {
    const { sequences, step, drain } = await prepare(round, columns, frozenLayers + 1);
    for (let epoch = 0; epoch < epochs; epoch++) {
      /** @param {number} sequence */
      const place = (sequence) => Math.sin(1e3 * (epoch + 1) * (sequence + 1));
      const order = sequences.slice().sort((a, b) => place(a) - place(b));
      for (let first = 0; first < order.length; first += batchSize)
        await step(order.subarray(first, first + batchSize));
    }
    const { losses, captures, replays } = await drain();
    return { loss: losses.reduce((sum, loss) => sum + loss) / losses.length, captures, replays };
  });
}

/** @param {Bench} bench */
async function timeSteps(bench) {
  const { sequences, step, drain } = await prepare(bench, columnsOf(bench.workload.step), 1);
  return timed(bench, async () => {
    for (let turn = 0; turn < bench.workload.steps; turn++) await step(sequences);
    return { steps: bench.workload.steps, mostTokens: (await drain()).mostTokens };
  });
}

/** @param {Bench} bench */
function timePrediction(bench) {
  const { model, scheme, workload } = bench;
  const size = 4000;
  const blocks = Array.from({ length: Math.ceil(workload.predicted.length / size) }, (_, block) =>
    columnsOf(workload.predicted.slice(block * size, (block + 1) * size)),
  );
  return timed(bench, async ({ scope }) => {
    for (const columns of blocks) {
      await scope.nested(async (own) => {
        const { logits } = await encode({ ...bench, scope: own }, columns);
        await own.call('decode', {
          models: [model],
          logits: [logits],
          scheme,
          temperature: 1,
          decoder: 'viterbi',
        });
      });
    }
    return { tokens: blocks.reduce((sum, { tokens }) => sum + tokens.length, 0) };
  });
}

/**
 * Every measure. Device `cpu` runs the emulation.
 * @param {string} device
 * @param {Bench['workload']} workload
 * @param {import('../../dist/pretrained/types.js').WeightSource[]} weights
 */
export function measureEngine(device, workload, weights) {
  const job = { emulate: device === 'cpu' ? {} : undefined };
  return EngineScope.run(job, async (scope) => {
    const model = await scope.make('loadModel', {
      architecture: workload.architecture,
      weights,
      device,
      seed: 0,
    });
    const scheme = await scope.make('createScheme', workload.tables);
    const bench = { scope, model, scheme, workload };
    const { crfLength: length, threshold } = workload.settings;
    const crf = {
      scheme: workload.tables,
      device,
      logits: workload.crfLogits,
      length,
      threshold,
      repeats: workload.crfRepeats,
    };
    await probe('timeCrf', crf, job);
    return {
      crf: await probe('timeCrf', crf, job),
      ptst: await timePtst(bench),
      steps: await scope.nested((own) => timeSteps({ ...bench, scope: own })),
      prediction: await timePrediction(bench),
    };
  });
}
