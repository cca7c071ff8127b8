// Teaches a tagger that was trained on news to read chat messages, and to find dates, from 80 labelled messages.
// It is scored on 40 others. The messages are invented, and a language model wrote and labelled them.
import { fileURLToPath } from 'node:url';
import { adapt, load } from 'acclimate';

const SOURCE = 'dslim/bert-base-NER';
const UNSEEN = [
  'ask jamal if the hall in wakefield is free on thursday',
  'my parcel from argos went to Leah again last week',
  "We're in dublin until 4 June, so rosa has the keys.",
];

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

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

console.error(`Loading ${SOURCE} (the first run downloads 430 MB).`);
const source = await load(SOURCE, { task: 'tagging', onProgress });

console.error('Learning from 80 labelled messages.');
const { model, report } = await adapt({
  model: source,
  task: 'tagging',
  data: beside('messages'),
  labelled: beside('labelled.csv'),
  labelSet: ['PER', 'LOC', 'ORG', 'date'],
  test: beside('test.csv'),
  onProgress,
});

const { test, seconds, warnings } = report;
console.log(`\nThat took ${seconds.total.toFixed(0)} s. On 40 other messages:\n${test?.summary}`);
for (const label of model.labels) {
  const [before, after] = [test?.source, test?.adapted].map((own) =>
    (100 * (own?.byLabel[label]?.f1 ?? 0)).toFixed(0),
  );
  console.log(`  ${label.padEnd(5)} ${before.padStart(3)} → ${after}`);
}
for (const warning of warnings) console.log(`Warning: ${warning}`);

for (const text of UNSEEN) {
  const [before, after] = [await source.predict(text), await model.predict(text)];
  console.log(`\n  before  ${mark(text, before.spans)}\n  after   ${mark(text, after.spans)}`);
}
await Promise.all([source.dispose(), model.dispose()]);
