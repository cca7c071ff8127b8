// The engine's commands on tiny models, with sequences as plain objects: { tokens, units, continues }.
import { readModel } from '../../dist/pretrained/index.js';
import { EngineScope } from '../../dist/engine/index.js';
import { architectureOf, crfParameters } from '../../dist/families/index.js';
import { buildScheme } from '../../dist/pipeline/scheme.js';
import { Random } from '../../dist/random.js';
import { tinyModel } from './models.js';

/** Runs these same tests on another device, such as `cuda:0`. */
export const DEVICE = process.env.ACCLIMATE_TEST_DEVICE ?? 'cpu';

export const range = (count) => Array.from({ length: count }, (_, index) => index);
export const taskOf = (name) => (name.includes('tagger') ? 'tagging' : 'classification');

/** What test/reference/networks.py needs to load a tiny model. */
export const described = (name) => ({
  folder: tinyModel(name),
  task: taskOf(name),
  labels: taskOf(name) === 'tagging' ? 5 : 2,
});

/** Of ids that every tiny model has, and none pads with. `reads` is `pieces`, `words` or a classifier's `first`. */
export function randomSequences(lengths, reads, seed = 1) {
  const random = new Random(seed);
  return lengths.map((length) => {
    const isUnit = {
      first: (row) => row === 0,
      pieces: (row) => row > 0 && row < length - 1,
      words: (row) => row === 1 || (row > 0 && row < length - 1 && random.fraction() < 0.6),
    }[reads];
    return { tokens: range(length).map(() => 5 + random.below(100)), units: range(length).filter(isUnit) };
  });
}

export async function makeCorpus(scope, sequences) {
  const corpus = await scope.make('createCorpus', {});
  const columns = {
    tokens: Int32Array.from(sequences.flatMap(({ tokens }) => tokens)),
    tokenCounts: Int32Array.from(sequences, ({ tokens }) => tokens.length),
    unitRows: Int32Array.from(sequences.flatMap(({ units }) => units)),
    unitCounts: Int32Array.from(sequences, ({ units }) => units.length),
    continues: Uint8Array.from(sequences, ({ continues }) => Number(continues === true)),
  };
  await scope.call('extendCorpus', { corpus, sequences: columns });
  return corpus;
}

/** Soft labels from a teacher's `logits` on `sequences`. */
export async function makeSoftLabels(scope, { model, corpus, logits, sequences, ...teaching }) {
  const outputs = await scope.make('createOutputs', { model, corpus });
  await scope.call('keepLogits', { outputs, logits });
  return scope.make('createSoftLabels', { outputs, sequences: Int32Array.from(sequences), ...teaching });
}

const specs = {};

/** With `changes` to its config.json, and perhaps `independent` labels. */
export async function tinySpec({ name, changes = {}, independent = false }) {
  const spec = await (specs[name] ??= readModel(tinyModel(name)));
  const { reads, labels } = spec.architecture;
  return {
    ...spec,
    architecture: architectureOf({ ...spec.encoder, ...changes }, { reads, labels, independent }),
  };
}

/** Lends `work` a tiny model and a corpus. Its tensors are too small to share among threads. */
export function withEngine({ sequences, job, ...which }, work) {
  return EngineScope.run({ threads: 1, ...job }, async (scope) => {
    const { architecture, weights, labels } = await tinySpec(which);
    const model = await scope.make('loadModel', { architecture, weights, device: DEVICE, seed: 0 });
    const corpus = await makeCorpus(scope, sequences);
    const scheme =
      architecture.reads === 'tokens' &&
      (await scope.make('createScheme', buildScheme(labels, 'bio').tables));
    const names = [...weights, ...crfParameters(architecture)].map(({ name }) => name);
    const encode = ({ chosen = range(sequences.length), ...rest } = {}) =>
      scope.make('encode', {
        model,
        corpus,
        sequences: Int32Array.from(chosen),
        mostTokens: 4096,
        ...rest,
      });
    const logits = async (options) => scope.call('readLogits', { logits: await encode(options) });
    return work({ scope, model, corpus, scheme, names, encode, logits });
  });
}

/** The stage of a parameter: 0 for the embeddings, then the layers. The head is above them all. */
export function stageOf(name) {
  if (name.startsWith('layers.')) return 1 + Number(name.split('.')[1]);
  return name.startsWith('embeddings.') ? 0 : Infinity;
}

async function makeTerm(
  { scope, model, corpus, scheme, encode },
  term,
  { frozenDepth, cache, own: chosen, team, precision },
) {
  const { kind, weight = 1, temperature = 1, ...own } = term;
  if (kind === 'charts') {
    const charts = await scope.make('createCharts', { scheme, temperature });
    await scope.call('buildCharts', { charts, model, logits: await encode({ chosen, precision }), ...own });
    return { charts, weight };
  }
  if (kind === 'teacher') {
    const settings = { model, frozenDepth, cache, temperature, ...own };
    return { teacher: await scope.make('createMeanTeacher', settings), weight };
  }
  if (kind === 'classes') {
    const classes = Int32Array.from(own.classes);
    return {
      labels: await scope.make('createClassLabels', { model, corpus, classes, temperature }),
      weight,
    };
  }
  const teaching = { temperature, sharpen: false, hard: false, threshold: 0, ...own };
  const taught = { model, corpus, team, logits: await encode({ chosen, precision }), sequences: chosen };
  return { labels: await makeSoftLabels(scope, { ...taught, ...teaching }), weight };
}

export const TRAINING = {
  frozenDepth: 0,
  mostTokens: 4096,
  dropout: false,
  seed: 0,
  learningRate: 1e-3,
  // Adam divides by √v + ε. With a far smaller ε it would blow up the rounding of gradients that are truly 0.
  epsilon: 1e-4,
  weightDecay: 0,
  clipNorm: 0,
  negligibleLoss: 0,
};

/**
 * One step for each batch. `gradients` are the first step's; `weights` and `teacher` follow the last.
 * `inFull` also reads the frozen weights, and the source's. In a `team`, this rank has the sequences that it `owns`.
 */
export function trainSteps(plan, { inFull = false, team, owns = () => true } = {}) {
  const { terms: given, batches, cacheBytes, learningRate, ...settings } = { ...TRAINING, ...plan };
  return withEngine(plan, async (engine) => {
    const { scope, model, corpus, names } = engine;
    const { frozenDepth, precision } = settings;
    const cache =
      cacheBytes === undefined
        ? undefined
        : await scope.make('createCache', { depth: frozenDepth, bytes: cacheBytes, precision });
    const terms = [];
    const own = range(plan.sequences.length).filter(owns);
    for (const term of given)
      terms.push(await makeTerm(engine, term, { frozenDepth, cache, own, team, precision }));
    const trainer = await scope.make('createTrainer', { ...settings, model, corpus, cache, team });
    const read = async (chosen, where) =>
      Object.fromEntries(
        await Promise.all(chosen.map(async (name) => [name, await scope.call('readTensor', where(name))])),
      );
    const trained = names.filter((name) => stageOf(name) >= frozenDepth);
    const steps = [];
    let gradients;
    for (const batch of batches) {
      const share = { sequences: Int32Array.from(batch).filter(owns), batchSize: batch.length };
      steps.push(await scope.call('step', { trainer, ...share, terms, learningRate }));
      gradients ??= await read(trained, (name) => ({ trainer, name }));
    }
    const student = await scope.make('student', { trainer });
    const teacher = terms.find((term) => term.teacher)?.teacher;
    return {
      steps,
      losses: [...(await scope.call('drain', { trainer })).losses],
      gradients,
      source: inFull && (await read(names, (name) => ({ model, name }))),
      weights: await read(inFull ? names : trained, (name) => ({ model: student, name })),
      teacher: teacher && (await read(names, (name) => ({ teacher, name }))),
    };
  });
}
