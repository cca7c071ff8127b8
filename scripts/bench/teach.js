// How long a lesson keeps a person waiting, against the time that the same model takes to predict. Gold plays the person.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { timed } from '../../dist/bench/timing.js';
import { load, teach } from '../../dist/index.js';
import { goldOf, sampleOf } from '../experiments/shifts.js';
import { quantile, say } from './support.js';

/** A person takes several seconds. This leaves the model behind, so that most questions come while it relearns. */
const READING_MILLISECONDS = 300;

/** The gold's sentences, made different by a number at their end. @param {import('./support.js').Context} context @param {number} count */
async function corpusOf({ tagger, documents, scratch }, count) {
  const model = await load(tagger);
  const sentences = await sampleOf(model, await goldOf({ gold: documents }), Infinity, 0).finally(() =>
    model.dispose(),
  );
  const rows = Array.from({ length: count }, (_, index) => {
    const { text, spans = [] } = sentences[index % sentences.length];
    return { text: `${text.replace(/[\s.!?]*$/, '')} (${index})`, spans };
  });
  const data = join(scratch, 'corpus.jsonl');
  writeFileSync(data, rows.map(({ text }) => `${JSON.stringify({ text })}\n`).join(''));
  return { data, spansOf: new Map(rows.map(({ text, spans }) => [text, spans])) };
}

/** @param {import('./support.js').Context} context */
export async function lesson(context) {
  const { tagger, threads, quick, scratch } = context;
  const { data, spansOf } = await corpusOf(context, quick ? 500 : 100_000);
  const options = { device: /** @type {const} */ ('cpu'), threads };

  say('the first question');
  const first = await timed(async () => {
    const own = await teach({ model: tagger, data, output: join(scratch, 'lesson'), ...options });
    return { own, question: await own.next() };
  });
  let { question } = first.result;
  const { own } = first.result;
  /** @type {string[]} */
  const asked = [];
  async function answer() {
    if (!question) throw new Error('The lesson has no more questions.');
    const { id, text } = question;
    asked.push(text);
    let reached = 0;
    const spans = (spansOf.get(text) ?? [])
      .filter(({ label, end }) => own.types.includes(label) && end <= text.length)
      .toSorted((a, b) => a.start - b.start)
      .filter(({ start, end }) => start >= reached && (reached = end))
      .map(({ start, end, label }) => ({ start, end, label }));
    await own.answer({ id, spans });
    question = await own.next();
  }

  say('100 answers');
  const waits = [];
  while (waits.length < (quick ? 10 : 100)) {
    await setTimeout(READING_MILLISECONDS);
    waits.push((await timed(answer)).seconds);
  }
  await own.settled();
  const relearning = [];
  while (relearning.length < 3) {
    const { seconds } = await timed(async () => {
      for (let count = 0; count < 5; count++) await answer();
      await own.settled();
    });
    relearning.push(seconds);
  }
  await own.dispose();

  say('the yardsticks');
  const loaded = await timed(() => load(tagger, { ...options, task: 'tagging' }));
  const texts = [...spansOf.keys()];
  const predict200 = (await timed(() => loaded.result.predict(texts.slice(0, 200)))).seconds;
  const predict50 = (await timed(() => loaded.result.predict(asked.slice(-50)))).seconds;
  await loaded.result.dispose();
  return {
    sentences: texts.length,
    firstQuestion: { seconds: first.seconds, loadAndPredict200: loaded.seconds + predict200 },
    nextQuestion: { median: quantile(waits, 0.5), p95: quantile(waits, 0.95), longest: quantile(waits, 1) },
    relearning: { seconds: quantile(relearning, 0.5), predict50 },
  };
}
