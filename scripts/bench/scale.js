// Time, memory and the event loop as the corpus grows.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { timed } from '../../dist/bench/timing.js';
import { readDocuments } from '../../dist/formats/index.js';
import { withModel } from '../../dist/model/lend.js';
import { countFrom } from '../../dist/numbers.js';
import { cutBlocks, readBlocks } from '../../dist/pipeline/blocks.js';
import { Lengths } from '../../dist/workspace/lengths.js';
import { shareOut } from '../../dist/workspace/shares.js';
import { writeSmallModel } from './small-model.js';
import { LOWER_PRECISIONS, readTexts, say, sentencesOf, watched } from './support.js';

const WORDS = 5;
const SENTENCES_A_DOCUMENT = 20;

/** The first words of these sentences, again and again. A number keeps each distinct, or it would be encoded only once. @param {string[]} sentences @param {number} count */
function corpusOf(sentences, count) {
  const starts = sentences.map(
    (each) =>
      each
        .match(/\p{L}+/gu)
        ?.slice(0, WORDS)
        .join(' ') ?? '',
  );
  const sentenceAt = (/** @type {number} */ index) => `${1e6 + index} ${starts[index % starts.length]}`;
  return Array.from({ length: count / SENTENCES_A_DOCUMENT }, (_, row) => {
    const some = Array.from({ length: SENTENCES_A_DOCUMENT }, (_, at) =>
      sentenceAt(row * SENTENCES_A_DOCUMENT + at),
    );
    return `${JSON.stringify({ text: some.join('\n\n') })}\n`;
  }).join('');
}

/** @param {import('./support.js').Context} context */
export async function scale({ tagger, documents, threads, scratch, quick }) {
  const model = join(scratch, 'small');
  await writeSmallModel(tagger, model);
  const sentences = (await readTexts(documents)).flatMap(sentencesOf);
  return (quick ? [1000, 10_000] : [100_000, 1_000_000]).map((count) => {
    say(`${count} sentences`);
    const data = join(scratch, `${count}.jsonl`);
    writeFileSync(data, corpusOf(sentences, count));
    const options = { model, data, threads };
    // Both corpora exceed this budget, as real ones exceed the default.
    const adapting = {
      ...options,
      method: { name: 'ptst', guard: false, epochs: 1, batchSize: 250, frozenLayers: 1 },
      memory: '64MB',
    };
    return { count, predict: watched('predict', options), adapt: watched('adapt', adapting) };
  });
}

/**
 * The host's work before the first pass, for the cost model of docs/scale.md. Ranks share only the tokenising.
 * @param {import('./support.js').Context} context
 */
export async function reading({ tagger, documents, scratch, quick }) {
  const data = join(scratch, 'repeated.jsonl');
  const rows = (await readTexts(documents)).map((text) => `${JSON.stringify({ text })}\n`);
  writeFileSync(data, rows.join('').repeat(quick ? 1 : 80));
  return withModel(tagger, { device: 'cpu' }, async ({ reader }) => {
    const lengths = new Lengths();
    const whole = await timed(async () => {
      for await (const { tokenized } of readBlocks(readDocuments(data), reader)) lengths.add(tokenized);
    });
    const splitting = await timed(async () => {
      const blocks = cutBlocks(readDocuments(data), reader);
      while (!(await blocks.next()).done);
    });
    const schedule = {
      sequences: countFrom(0, lengths.count),
      seed: 0,
      batchSize: 32_768,
      epochs: 5,
      fewestSteps: 0,
    };
    const sharing = [];
    for (const ranks of [8, 64])
      sharing.push({ ranks, seconds: (await timed(() => shareOut(lengths, [schedule], ranks))).seconds });
    const tokens = lengths.tokensFrom(0, lengths.count);
    const seconds = { split: splitting.seconds, tokenize: whole.seconds - splitting.seconds };
    return { sentences: lengths.count, tokens, seconds, sharing };
  });
}

/** One epoch on every document, with no limit on length, from the model's name to its saved folder. @param {import('./support.js').Context} context */
export async function wholeCorpus({ tagger, documents, threads, scratch, quick }) {
  const data = quick ? (await readTexts(documents)).flatMap(sentencesOf).slice(0, 20) : documents;
  // The lower precisions shorten the wait and save no memory.
  const method = {
    name: 'ptst',
    guard: false,
    epochs: 1,
    ...LOWER_PRECISIONS.bf16,
    ...LOWER_PRECISIONS.int8Frozen,
  };
  return watched('adapt', { model: tagger, data, method, threads, output: join(scratch, 'adapted') });
}
