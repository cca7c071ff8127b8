// Prediction on whole documents, against transformers, onnxruntime and OpenVINO. predict_peers.py describes those.
import { join } from 'node:path';
import { estimate, timed } from '../../dist/bench/timing.js';
import { decodeMembers, encodeMembers, EngineScope } from '../../dist/engine/index.js';
import { writePredictions } from '../../dist/formats/index.js';
import { load } from '../../dist/index.js';
import { withModel } from '../../dist/model/lend.js';
import { readBlocks } from '../../dist/pipeline/blocks.js';
import { spanAssembler } from '../../dist/tasks/tagging/entities.js';
import { argmax } from '../../dist/numbers.js';
import { askPython, extraPackages } from './python.js';
import {
  CPU_PRECISIONS,
  documentsOf,
  logitsOf,
  peersFolder,
  readTexts,
  requireAgreement,
  say,
  secondsOf,
  shuffled,
  tokenize,
} from './support.js';

const REPEATS = 5;
const SHORT = { text: 'Heavy rain has fallen in the north since June.', repeats: 50 };
const ALL_PEERS = ['transformers', 'onnxruntime', 'OpenVINO fp32', 'OpenVINO int8'];

/**
 * @param {import('./support.js').Model} model @param {string} folder the same model, for the peers
 * @param {string[]} texts @param {import('./support.js').Context} context @param {string[]} peers
 */
export async function askPeers(model, folder, texts, { threads, scratch }, peers) {
  const { sentences, unitRows } = await tokenize(model, texts);
  const classifies = model.kind !== 'tagger';
  const [short] = classifies ? sentences : (await tokenize(model, [SHORT.text])).sentences;
  const request = {
    model: folder,
    sentences,
    unitRows,
    short,
    classifies,
    peers,
    threads,
    scratch,
    repeats: REPEATS,
  };
  return askPython(['scripts/bench/predict_peers.py'], request, { PYTHONPATH: extraPackages() });
}

/** The whole documents that fit in so many characters. @param {string[]} texts @param {number} characters */
function fitting(texts, characters) {
  let left = characters;
  return texts.filter(({ length }) => length <= left && (left -= length) >= 0);
}

/**
 * The seconds of each part of prediction but the encoder, run one after another. In predict they overlap with it.
 * @param {import('./support.js').Model} model @param {string[]} texts @param {string} output
 */
function timeOtherParts(model, texts, output) {
  return withModel(model, {}, async ({ reader, network, scheme, threads }) => {
    const read = await timed(async () => {
      const blocks = [];
      for await (const block of readBlocks(documentsOf(texts), reader)) blocks.push(block);
      return blocks;
    });
    const assemble = spanAssembler({ names: scheme.types, scheme });
    /** @type {import('../../dist/text/document.js').Predicted[]} */
    const rows = [];
    let decode = 0;
    for (const block of read.result) {
      await EngineScope.run({ threads }, async (scope) => {
        const logits = await encodeMembers(scope, network, block.tokenized);
        const work = async () =>
          rows.push(...assemble(block, await decodeMembers(scope, network, logits, 'viterbi')));
        decode += (await timed(work)).seconds;
      });
    }
    async function* written() {
      yield* rows;
    }
    const write = await timed(() =>
      writePredictions(written(), { format: 'jsonl', output, overwrite: true }),
    );
    return { splitAndTokenize: read.seconds, decode, write: write.seconds };
  });
}

/** @param {import('./support.js').Context} context @param {boolean} trained whether it is a real BERT or RoBERTa tagger */
export async function predict(context, trained = true) {
  const { threads, scratch, quick } = context;
  const texts = fitting(shuffled(await readTexts(context.documents)), quick ? 3000 : 20_000);
  if (texts.length === 0)
    throw new Error('Every document is longer than the sample. Give some shorter ones.');
  const source = await load(context.tagger, { device: 'cpu', threads });
  const { blocks, tokens, sentences } = await tokenize(source, texts);
  const otherParts = await timeOtherParts(source, texts, join(scratch, 'predictions.jsonl'));

  const runs = [];
  for (const precision of CPU_PRECISIONS) {
    say(`predicting in ${precision}`);
    const model = await load(context.tagger, { device: 'cpu', threads, precision });
    const tags = (await logitsOf(model, blocks)).map((row) => argmax([...row]));
    runs.push({
      name: `acclimate ${precision}`,
      tags,
      seconds: await secondsOf(REPEATS, () => model.predict(texts)),
      shortSeconds: (await secondsOf(SHORT.repeats, () => model.predict(SHORT.text))).median,
    });
    await model.dispose();
  }
  say('predicting with the peers');
  const folder = await peersFolder(source, context);
  const { peers, versions } = await askPeers(
    source,
    folder,
    texts,
    context,
    trained ? ALL_PEERS : ['transformers'],
  );
  await source.dispose();
  for (const [name, peer] of Object.entries(peers))
    runs.push({ name, ...peer, seconds: estimate(peer.seconds) });

  const others = Object.values(otherParts).reduce((total, seconds) => total + seconds);
  const results = runs.map(({ tags, ...run }) => {
    const same = peers.transformers.tags.filter(
      (/** @type {number} */ tag, /** @type {number} */ unit) => tag === tags[unit],
    );
    const sameTags = same.length / tags.length;
    // Random weights leave many tags nearly tied, so rounding changes more of them.
    const rounding = trained ? 0.03 : 0.15;
    requireAgreement(`the tags of ${run.name}`, sameTags, 1, /bf16|int8/.test(run.name) ? rounding : 0.001);
    const otherShare = run.name.startsWith('acclimate') ? others / run.seconds.median : undefined;
    return { ...run, tokensPerSecond: tokens / run.seconds.median, sameTags, otherShare };
  });
  return {
    documents: texts.length,
    sentences: sentences.length,
    tokens,
    results,
    otherParts,
    versions,
  };
}
