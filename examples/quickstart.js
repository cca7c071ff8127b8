// Adapts a tagger that was trained on news to chat messages, with no labels, and shows what changed.
// The messages are invented, and were written by a language model.
import { readdir, readFile } from 'node:fs/promises';
import { adapt, load } from 'acclimate';

const SOURCE = 'dslim/bert-base-NER';
const MOST_SHOWN = 12;

/** One message from each line. */
async function readMessages() {
  const folder = new URL('messages/', import.meta.url);
  const files = (await readdir(folder)).sort();
  const texts = await Promise.all(files.map((file) => readFile(new URL(file, folder), 'utf8')));
  return texts.flatMap((text) => text.trim().split(/\r?\n/));
}

let shown = '';

/**
 * Prints a line for each quarter of a stage.
 * @param {{ stage: string, done: number, total?: number, secondsLeft?: number }} progress
 */
function onProgress({ stage, done, total, secondsLeft = 0 }) {
  if (!total || secondsLeft < 2) return;
  const step = `${stage} ${25 * Math.floor((4 * done) / total)}%`;
  if (step !== shown) console.error(`  ${step}, about ${Math.round(secondsLeft)} s left`);
  shown = step;
}

/**
 * Writes the entities into their text, as [Leeds LOC].
 * @param {string} text
 * @param {{ start: number, end: number, label: string }[]} spans
 */
function mark(text, spans) {
  return spans.reduceRight(
    (marked, { start, end, label }) =>
      `${marked.slice(0, start)}[${marked.slice(start, end)} ${label}]${marked.slice(end)}`,
    text,
  );
}

const messages = await readMessages();

console.error(`Loading ${SOURCE} (the first run downloads 430 MB).`);
const source = await load(SOURCE, { onProgress });
if (source.kind !== 'tagger') throw new Error(`${SOURCE} is not a tagger.`);

console.error(`Adapting it to ${messages.length} unlabelled messages.`);
const { model, report } = await adapt({ model: source, task: 'tagging', data: messages, onProgress });

const before = await source.predict(messages);
const after = await model.predict(messages);
await Promise.all([source.dispose(), model.dispose()]);

const { corpus, decisions, entities, seconds, warnings } = report;
if (!entities) throw new Error('The report has no entities.');
console.log(`
Adapted to ${corpus.sentences} sentences (${corpus.tokens} tokens) in ${seconds.total.toFixed(0)} s.
${decisions.join('\n')}
Entities found: ${entities.source} before, ${entities.adapted} after`);
for (const [label, counts] of Object.entries(entities.byLabel)) {
  console.log(`  ${label.padEnd(5)} ${counts.source} -> ${counts.adapted}`);
}
for (const warning of warnings) console.log(`Warning: ${warning}`);

const changes = messages
  .map((text, index) => [mark(text, before[index].spans), mark(text, after[index].spans)])
  .filter(([was, is]) => was !== is);
console.log(`\nThe predictions changed in ${changes.length} of ${messages.length} messages.`);
for (const [was, is] of changes.slice(0, MOST_SHOWN)) console.log(`\n  before  ${was}\n  after   ${is}`);
if (changes.length > MOST_SHOWN) console.log(`\n  and ${changes.length - MOST_SHOWN} more.`);
