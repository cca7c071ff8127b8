import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readModel } from '../../dist/pretrained/index.js';
import * as acclimate from '../../dist/index.js';
import { changedModel, readWeight, scratch } from '../pretrained/support.js';
import { tinyModel } from '../support/models.js';
import { classified, LEARNING, tagged } from '../support/toy.js';

export { changedModel, failure, readJson, scratch } from '../pretrained/support.js';

const models = [];
afterAll(() => Promise.all(models.map((model) => model.dispose())));

function owned(result) {
  if (result.model) models.push(result.model);
  return result;
}

// The library's calls, on one thread, which is fastest at this size. Their models are disposed of at the end.
export const adapt = async (options) => owned(await acclimate.adapt({ threads: 1, ...options }));
export const train = async (options) => owned(await acclimate.train({ threads: 1, ...options }));
export const distill = async (options) => owned(await acclimate.distill({ threads: 1, ...options }));
export const sweep = async (options) => owned(await acclimate.sweep({ threads: 1, ...options }));
export const load = async (name, options) =>
  owned({ model: await acclimate.load(name, { threads: 1, ...options }) }).model;

export const newFolder = () => join(scratch(), 'model');

/** A temporary folder that holds these files. */
export function folderOf(files) {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export const fileOf = (name, content) => join(folderOf({ [name]: content }), name);

/** A model that has learned a toy task, and the folder where it is saved. */
async function learned(data, options) {
  const output = newFolder();
  return {
    ...(await train({ model: tinyModel('roberta-encoder'), data, output, ...LEARNING, ...options })),
    output,
  };
}

export const toyTagger = (options) => learned(tagged(128), options);
export const toyClassifier = (options) => learned(classified(128), options);

/** Settings under which a toy model learns from a teacher, hints or labels. */
export const TOY_AUTO = {
  name: 'auto',
  labelledLearningRate: 0.003,
  freezeEmbeddings: false,
  dropout: false,
  folds: 0,
};

/** Settings under which a toy model unlearns what it knows, and one under which only its commonest label is left. */
export const FORCEFUL = {
  epochs: 8,
  learningRate: 0.005,
  batchSize: 8,
  freezeEmbeddings: false,
  dropout: false,
};
export const WIPING = { learningRate: 0.001, weightDecay: 1000, batchSize: 1 };

export const shown = ({ spans }) => spans.map(({ text, label }) => `${text}=${label}`);
export const listOf = (rows) => Object.entries(rows).map(([phrase, label]) => ({ phrase, label }));
export const f1Of = async (model, data) => (await acclimate.evaluate({ model, data })).f1;

export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => statSync(join(folder, name)).isFile())
    .sort();

/** A hash of each file of a folder. */
export const bytesOf = (folder) =>
  Object.fromEntries(
    filesIn(folder).map((name) => [
      name,
      createHash('sha256')
        .update(readFileSync(join(folder, name)))
        .digest('hex'),
    ]),
  );

export async function savedBytes(model) {
  const folder = newFolder();
  await model.save(folder);
  return bytesOf(folder);
}

/** The saved bytes, without the manifest's record of how the model was made. */
export async function weightsOf({ model }) {
  const { 'acclimate.json': settings, ...rest } = await savedBytes(model);
  return rest;
}

export async function weightsIn(folder) {
  const { weights } = await readModel(folder);
  return Object.fromEntries(weights.map((weight) => [weight.name, readWeight(weight)]));
}

/** A copy of a tiny model in which a parameter, under the engine's name, starts with these values. */
export async function withValues(name, parameter, values) {
  const folder = changedModel(name);
  const { file, offset } = (await readModel(folder)).weights.find((each) => each.name === parameter).tensor;
  const bytes = readFileSync(file);
  values.forEach((value, index) => bytes.writeFloatLE(value, offset + 4 * index));
  writeFileSync(file, bytes);
  return folder;
}

/** A report without what differs from run to run. */
export const untimed = (report) =>
  JSON.parse(JSON.stringify(report, (key, value) => (key === 'seconds' ? undefined : value)));
