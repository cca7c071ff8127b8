// What the benchmarks share: samples of text, and the engine's view of them.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { estimate, timed } from '../../dist/bench/timing.js';
import { describeEngine, encodeMembers, PRECISIONS, EngineScope } from '../../dist/engine/index.js';
import { readAll } from '../../dist/formats/index.js';
import { withModel } from '../../dist/model/lend.js';
import { readBlocks } from '../../dist/pipeline/blocks.js';
import { Random } from '../../dist/random.js';
import { splitSentences } from '../../dist/text/sentences.js';
import { root } from '../setup/run.js';

/**
 * @typedef {object} Context
 * @property {string} tagger a hub name or a folder
 * @property {string} documents
 * @property {string} classifier
 * @property {string} instances
 * @property {string} data the corpora, laid out as in experiments/shifts.js
 * @property {string} models
 * @property {string} earlier a built checkout
 * @property {number} threads
 * @property {string} scratch a folder that is removed afterwards
 * @property {boolean} quick smaller samples
 *
 * @typedef {import('../../dist/index.js').Model} Model
 */

/** @type {(message: string) => void} */
export const say = (message) => console.error(`bench: ${message}`);

/** @type {(values: number[], share: number) => number} */
export const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];

const { matrixKernels } = await describeEngine();
export const CPU_PRECISIONS = PRECISIONS.filter((precision) => matrixKernels[precision]);

/** The lower precisions of training that this processor has. */
export const LOWER_PRECISIONS = /** @type {const} */ ({
  ...(matrixKernels.bf16 && { bf16: { trainingPrecision: 'bf16' } }),
  ...(matrixKernels.int8 && { int8Frozen: { frozenPrecision: 'int8' } }),
});

/** @type {(path: string) => Promise<string[]>} */
export const readTexts = async (path) =>
  (await readAll(path, { ignoreLabels: true })).map(({ text }) => text);

/** @type {(text: string) => string[]} */
export const sentencesOf = (text) =>
  [...splitSentences(text)].map(({ start, end }) => text.slice(start, end));

/** In a seeded order, and without repeats, which the engine would encode only once. @param {string[]} texts */
export function shuffled(texts) {
  const distinct = [...new Set(texts)];
  return Array.from(new Random(0).shuffled([...distinct.keys()]), (index) => distinct[index]);
}

/** @type {(texts: string[]) => import('../../dist/text/document.js').Document[]} */
export const documentsOf = (texts) => texts.map((text, id) => ({ id: String(id), text, origin: {} }));

/** @type {(values: Int32Array, counts: Int32Array) => number[][]} */
function rowsOf(values, counts) {
  let next = 0;
  return Array.from(counts, (count) => [...values.subarray(next, (next += count))]);
}

/** The sequences that the engine reads for these texts, as the peers take them. @param {Model} model @param {string[]} texts */
export function tokenize(model, texts) {
  return withModel(model, {}, async ({ reader }) => {
    const blocks = [];
    for await (const { tokenized } of readBlocks(documentsOf(texts), reader)) blocks.push(tokenized);
    return {
      blocks,
      sentences: blocks.flatMap(({ tokens, tokenCounts }) => rowsOf(tokens, tokenCounts)),
      unitRows: blocks.flatMap(({ unitRows, unitCounts }) => rowsOf(unitRows, unitCounts)),
      tokens: blocks.reduce((total, { tokens }) => total + tokens.length, 0),
    };
  });
}

/**
 * Each unit's logits.
 * @param {Model} model
 * @param {import('../../dist/pipeline/sequences.js').Sequences[]} blocks
 */
export function logitsOf(model, blocks) {
  return withModel(model, {}, ({ network, threads, spec: { labels } }) =>
    EngineScope.run({ threads }, async (scope) => {
      const rows = [];
      for (const block of blocks) {
        const [logits] = await encodeMembers(scope, network, block);
        const flat = await scope.call('readLogits', { logits });
        for (let start = 0; start < flat.length; start += labels.length)
          rows.push(flat.subarray(start, start + labels.length));
      }
      return rows;
    }),
  );
}

/**
 * A seeded sample of the documents' sentences that have at most 30 tokens, as in the PTST paper.
 * @param {Model} model
 * @param {string} documents
 * @param {number} count
 */
export async function shortSentences(model, documents, count) {
  const texts = [];
  for (const text of shuffled((await readTexts(documents)).flatMap(sentencesOf))) {
    const { sentences } = await tokenize(model, [text]);
    if (sentences.length === 1 && sentences[0].length - 2 <= 30) texts.push(text);
    if (texts.length === count) break;
  }
  const { blocks, ...tokenized } = await tokenize(model, texts);
  return { texts, ...tokenized };
}

/** The tagger as a plain Hugging Face folder, with any adapter merged. @param {Model} model @param {Context} context */
export async function peersFolder(model, { scratch }) {
  const folder = join(scratch, 'tagger');
  if (!existsSync(folder)) await model.save(folder);
  return folder;
}

/** @param {number} repeats @param {() => Promise<unknown>} work */
export async function secondsOf(repeats, work) {
  const seconds = [];
  while (seconds.length < repeats) seconds.push((await timed(work)).seconds);
  return estimate(seconds);
}

/**
 * Makes the call in a process of its own, or in those that `launcher` starts.
 * @param {'adapt' | 'predict'} call @param {object} options @param {string[]} launcher
 */
export function watched(call, options, launcher = []) {
  const script = join(root, 'scripts/bench/watched-call.js');
  const json = JSON.stringify({ device: 'cpu', ...options });
  const [program, ...args] = [...launcher, process.execPath, script, call, json];
  return JSON.parse(execFileSync(program, args, { encoding: 'utf8' }));
}

/** Stops the run where two sides did different work. @type {(what: string, ours: number, theirs: number, within: number) => void} */
export function requireAgreement(what, ours, theirs, within) {
  if (Math.abs(ours - theirs) <= within) return;
  throw new Error(
    `The results disagree on ${what}: ${ours} against the peer's ${theirs}, and ${within} is allowed.`,
  );
}
