// Time, memory and the event loop as the corpus grows.
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { openCheckpoint, writeCheckpoint } from '../../dist/checkpoint/index.js';
import { crfParameters, FAMILIES, modelParameters } from '../../dist/checkpoint/families.js';
import { Random } from '../../dist/random.js';
import { root } from '../setup/run.js';
import { readTexts, say, sentencesOf } from './support.js';

/** @param {'adapt' | 'predict'} call @param {object} options */
function watched(call, options) {
  const args = [
    join(root, 'scripts/bench/watched-call.js'),
    call,
    JSON.stringify({ device: 'cpu', ...options }),
  ];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
}

/**
 * The tagger's tokenizer and labels on two narrow random layers, so that all but the encoder shows. Like a
 * trained tagger, it is sure that most units are outside entities.
 * @param {string} tagger @param {string} folder
 */
async function writeSmallModel(tagger, folder) {
  const source = await openCheckpoint(tagger);
  const architecture = { ...source.architecture, hidden: 64, intermediate: 256, layers: 2, heads: 1 };
  const sizes = { hidden_size: 64, intermediate_size: 256, num_hidden_layers: 2, num_attention_heads: 1 };
  const encoder = { ...source.encoder, ...sizes };
  const parameters = [
    ...modelParameters(FAMILIES[encoder.model_type], architecture),
    ...crfParameters(architecture),
  ];
  const random = new Random(0);
  const readTensor = async (/** @type {string} */ name) => {
    const length =
      parameters.find((each) => each.name === name)?.shape.reduce((product, size) => product * size) ?? 0;
    if (name === 'head.output.bias')
      return Float32Array.from(source.labels, (label) => (label === 'O' ? 20 : 0));
    const [mean, width] = name.endsWith('norm.weight')
      ? [1, 0]
      : [0, name === 'head.output.weight' ? 2.5 : 0.07];
    return Float32Array.from({ length }, () => mean + width * (random.fraction() - 0.5));
  };
  mkdirSync(folder);
  const manifest = { task: source.task, source: source.source, temperature: 1, members: [] };
  await writeCheckpoint(folder, { ...source, architecture, encoder }, { manifest, readTensor });
}

/** @param {import('./support.js').Context} context */
export async function scale({ tagger, documents, threads, scratch, quick }) {
  const model = join(scratch, 'small');
  await writeSmallModel(tagger, model);
  const texts = (await readTexts(documents)).slice(0, quick ? 3 : undefined).map(sentencesOf);
  return [1, 10].map((copies) => {
    say(`${copies} times the corpus`);
    const data = join(scratch, `${copies}.jsonl`);
    for (let copy = 0; copy < copies; copy++) {
      // A number before each sentence keeps the copies distinct, or the engine would encode only the first.
      const rows = texts.map((sentences) => ({
        text: sentences.map((each) => `${copy} ${each}`).join('\n\n'),
      }));
      appendFileSync(data, rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
    }
    // Both corpora fill this cache, as real ones fill the default with a model of full size.
    const method = { name: 'ptst', epochs: 1, cacheMegabytes: 16 };
    const options = { model, data, threads };
    return { copies, predict: watched('predict', options), adapt: watched('adapt', { ...options, method }) };
  });
}

/** One epoch on every document, with no limit on length, from the model's name to its saved folder. @param {import('./support.js').Context} context */
export async function wholeCorpus({ tagger, documents, threads, scratch, quick }) {
  const data = quick ? (await readTexts(documents)).flatMap(sentencesOf).slice(0, 20) : documents;
  // The lower precisions halve the wait and save no memory.
  const method = { name: 'ptst', epochs: 1, trainingPrecision: 'bf16', frozenPrecision: 'int8' };
  return watched('adapt', { model: tagger, data, method, threads, output: join(scratch, 'adapted') });
}
