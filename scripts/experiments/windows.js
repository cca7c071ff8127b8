// A tagger's F1 and time by the length of its windows, on text whose sentence ends were removed.
import { join } from 'node:path';
import { Command } from 'commander';
import { parseNumber } from '../../dist/cli/flags.js';
import { Evaluator } from '../../dist/model/evaluator.js';
import { withModel } from '../../dist/model/lend.js';
import { predictDocuments } from '../../dist/model/predict.js';
import { Rewritten } from '../../dist/text/rewritten.js';
import { splitSentences } from '../../dist/text/sentences.js';
import { points, printTable } from './figures.js';
import { goldOf, shiftsIn } from './shifts.js';

/** @typedef {import('../../dist/text/document.js').Document} Document */

const WINDOWS = [32, 48, 64, 96, 128, 192, 256, 510];
/** About 1,000 words, which fill several of the longest windows. */
const PASSAGE_CHARACTERS = 6000;
const CLOSING_MARKS = /[.!?…]+(?=["'”’»)\]]*\s)/g;

const { data, models, corpora, passages, threads } = new Command('node scripts/experiments/windows.js')
  .requiredOption('--data <folder>', 'the corpora, laid out as in shifts.js')
  .requiredOption('--models <folder>', 'holds the time model')
  .requiredOption('--corpora <name...>', 'of those in shifts.js, or politics')
  .option('--passages <count>', 'at most so many of each corpus, evenly spaced', parseNumber, 8)
  .option('--threads <count>', 'by default, one for each core', parseNumber)
  .parse()
  .opts();

const shifts = shiftsIn({ data, models });
shifts.politics = {
  model: shifts.wikipedia.model,
  gold: join(data, 'ner/crossner/politics/dev.txt'),
  scoring: {
    labelMap: {
      ...{ person: 'PER', politician: 'PER', location: 'LOC', country: 'LOC' },
      ...{ organisation: 'ORG', politicalparty: 'ORG', election: 'MISC', event: 'MISC', misc: 'MISC' },
    },
    ignore: ['MISC'],
  },
};

/** Each sentence with the gold that lies in it. @param {Document} document @returns {Document[]} */
function sentencesOf({ text, spans = [], words, ...document }) {
  const ranges = words ? [{ start: 0, end: text.length }] : [...splitSentences(text)];
  return ranges.map(({ start, end }) => ({
    ...document,
    text: text.slice(start, end),
    spans: spans
      .filter((span) => span.start >= start && span.end <= end)
      .map((span) => ({ start: span.start - start, end: span.end - start, label: span.label })),
  }));
}

/** Runs of sentences that follow each other. @param {Document[]} sentences */
function passagesOf(sentences) {
  /** @type {Document[][]} */
  const all = [];
  let length = Infinity;
  for (const sentence of sentences) {
    if (length >= PASSAGE_CHARACTERS) {
      all.push([]);
      length = 0;
    }
    all[all.length - 1].push(sentence);
    length += sentence.text.length + 1;
  }
  const count = Math.min(passages, all.length);
  return Array.from({ length: count }, (_, index) => all[Math.floor((index * all.length) / count)]);
}

/** One text, with no closing marks and no line ends. @param {Document[]} sentences @returns {Document} */
function runTogether(sentences) {
  let text = '';
  const spans = sentences.flatMap(({ text: own, spans: gold = [] }) => {
    const offset = text.length;
    text += `${own} `;
    return gold.map(({ start, end, label }) => ({ start: offset + start, end: offset + end, label }));
  });
  const plain = new Rewritten(text).replacing(CLOSING_MARKS, () => '').replacing(/\s+/g, () => ' ');
  return {
    ...sentences[0],
    text: plain.text,
    spans: spans.map((span) => ({ ...span, ...plain.fromOriginal(span) })),
  };
}

/** @type {(string | number)[][]} */
const rows = [];
for (const name of corpora) {
  const { model, scoring } = shifts[name];
  const chosen = passagesOf((await goldOf(shifts[name])).flatMap(sentencesOf));
  await withModel(model, { precision: 'int8', threads }, async (state) => {
    /** @param {Document[]} documents @param {number} window */
    async function measure(documents, window) {
      // Under these rules `maxTokens` alone sets the window.
      const reader = { ...state.reader, cuts: /** @type {const} */ (1), maxTokens: window + 2 };
      const evaluator = new Evaluator(state, scoring);
      const started = process.cpuUsage();
      for await (const row of predictDocuments({ ...state, reader }, evaluator.wanted(documents), {}))
        evaluator.add(row);
      const { user, system } = process.cpuUsage(started);
      return `${points(evaluator.result().f1)} (${((user + system) / 1e6).toFixed(1)} s)`;
    }
    await measure(chosen[0], 510);
    const row = [
      name,
      chosen.flat().flatMap(({ spans = [] }) => spans).length,
      await measure(chosen.flat(), 510),
    ];
    for (const window of WINDOWS) row.push(await measure(chosen.map(runTogether), window));
    console.error(row.join(' '));
    rows.push(row);
  });
}
printTable(
  'F1 and CPU time by window',
  ['corpus', 'gold spans', 'in sentences', ...WINDOWS.map(String)],
  rows,
);
