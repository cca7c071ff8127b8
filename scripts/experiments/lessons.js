// Lessons in which a corpus's gold plays the person. docs/results.md gives the method.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument } from 'commander';
import { parseNumber } from '../../dist/cli/flags.js';
import { adapt, load, score, teach } from '../../dist/index.js';
import { isReserved } from '../../dist/lesson/passages.js';
import { answersIn } from '../../dist/text/labels.js';
import { mean, points, printTable, signed } from './figures.js';
import { labelSetOf, partsOf, shuffled } from './inputs.js';
import { experimentCommand, seedsOf } from './options.js';
import { goldOf, sampleOf, shiftsIn } from './shifts.js';
import { stored } from './store.js';

const ANSWERS = 100;
const LAST = 20;
const TOKENS = 8000;
/** Of the unasked sentences that are set aside for checks. The others are easier, since the hard ones get asked. */
const UNASKED = 200;

const program = experimentCommand('lessons', 1)
  .addArgument(new Argument('<shift...>').choices(Object.keys(shiftsIn({ data: '', models: '' }))))
  .requiredOption('--data <folder>', 'the corpora, laid out as in shifts.js')
  .requiredOption('--models <folder>', 'holds the time and negation models')
  .option('--first-seed <number>', 'to confirm on samples that exploring did not see', parseNumber, 0)
  .option('--no-finish', 'only play the lesson')
  .parse();
const { data, models, seeds, firstSeed, store, threads, precision, finish } = program.opts();

/** @typedef {import('../../dist/text/labels.js').Labels} Labels @typedef {Awaited<ReturnType<typeof sampleOf>>} Rows */

/** Each span or class that must be added, removed or given another type. @param {Labels} gold @param {Labels} guess */
function corrections(gold, guess) {
  const [wanted, given] = [gold, guess].map(
    (own) => new Map(answersIn(own).map(({ place, label }) => [place, label])),
  );
  return [...new Set([...wanted.keys(), ...given.keys()])].filter(
    (place) => wanted.get(place) !== given.get(place),
  ).length;
}

/** Under the lesson's names, without what a person could not mark. @type {(row: Rows[number], shift: import('./shifts.js').Shift) => Rows[number]} */
function asAnswered({ id, text, spans, label }, { scoring: { labelMap = {} } }) {
  const inOrder = spans
    ?.filter((span) => span.label !== 'Event' && /\S/.test(text.slice(span.start, span.end)))
    .sort((a, b) => a.start - b.start || b.end - a.end);
  let reached = 0;
  const apart = inOrder?.filter(({ start, end }) => start >= reached && (reached = end));
  return {
    id,
    text,
    spans: apart?.map(({ start, end, label: type }) => ({ start, end, label: type })),
    label: label && (labelMap[label] ?? label),
  };
}

/** @param {import('../../dist/index.js').Lesson} lesson @param {import('../../dist/index.js').Model} model @param {Rows} pool @param {number} seed */
async function play(lesson, model, pool, seed) {
  const goldFor = new Map(pool.map((row) => [row.text, row]));
  const needed = { guessed: 0, unlearned: 0 };
  const labelled = [];
  const held = [];
  for (let question; labelled.length < ANSWERS && (question = await lesson.next());) {
    const gold = goldFor.get(question.text);
    // A part of a sentence that has been split again.
    if (!gold) continue;
    await lesson.answer({ ...gold, id: question.id });
    if (labelled.push(gold) > ANSWERS - LAST) {
      /** @type {Labels} */
      const { spans, label } = await model.predict(question.text);
      needed.guessed += corrections(gold, question.suggested);
      needed.unlearned += corrections(gold, {
        label,
        spans: spans?.filter((span) => lesson.types.includes(span.label)),
      });
    }
    if (labelled.length % 5 === 0) await lesson.settled();
    if (labelled.length % 25 > 0) continue;
    const guesses = [];
    const unasked = shuffled(lesson.search('', { limit: pool.length }).rows, seed)
      .filter((row) => isReserved(row) && !row.answer && goldFor.has(row.text))
      .slice(0, UNASKED);
    for (const { id } of unasked) guesses.push({ id, ...(await lesson.question(id)).suggested });
    const truth = unasked.map(({ id, text }) => ({ ...goldFor.get(text), text, id }));
    const { f1 } = await score({
      gold: truth,
      predictions: guesses.map((own) => ('label' in own && !own.label ? { ...own, label: '?' } : own)),
    });
    held.push({ answers: labelled.length, truth: f1, ...(await lesson.progress()).model });
  }
  return { labelled, needed, held };
}

/** @param {import('./shifts.js').Shift} shift @param {number} seed */
async function runOnce(shift, seed) {
  const model = await load(shift.model, { precision, threads });
  const folder = mkdtempSync(join(tmpdir(), 'acclimate-lesson-'));
  try {
    const { pool: documents, text, test } = await partsOf(model, shift, TOKENS, seed);
    const more = shift.split ? await goldOf({ gold: shift.split.text }) : [];
    const pool = (await sampleOf(model, [...documents, ...more], Infinity, seed)).map((row) =>
      asAnswered(row, shift),
    );
    const marked = labelSetOf({ ...shift, ownTypes: true }, pool) ?? [];
    const wanted = shift.ownTypes ? marked : [...new Set([...model.labels, ...marked])];
    const labelSet = wanted.filter((name) => !shift.scoring.ignore?.includes(name));
    const lesson = await teach({
      model,
      data: pool.map(({ text: own }) => own),
      output: join(folder, 'lesson'),
      labelSet,
      seed,
    });
    const asked = new Set(lesson.search('', { limit: pool.length }).rows.map((row) => row.text));
    const { labelled, ...played } = await play(lesson, model, pool, seed).finally(() => lesson.dispose());
    if (!finish) return { ...played, taught: NaN, random: NaN };
    /** What `finish` does, on a sample of the text and without the cross-validation. @param {Rows} rows */
    const f1With = async (rows) => {
      const method = { name: /** @type {const} */ ('auto'), folds: 0, trainingPrecision: precision };
      const result = await adapt({
        model,
        data: text.map((row) => row.text),
        labelled: rows,
        labelSet,
        test,
        method,
        seed,
        ...shift.scoring,
      });
      await result.model.dispose();
      return result.report.test?.adapted.f1 ?? NaN;
    };
    const drawn = shuffled(
      [...new Map(pool.map((row) => [row.text, row])).values()].filter((row) => asked.has(row.text)),
      seed + 1000,
    );
    return { ...played, taught: await f1With(labelled), random: await f1With(drawn.slice(0, ANSWERS)) };
  } finally {
    await model.dispose();
    rmSync(folder, { recursive: true });
  }
}

const rows = [];
for (const name of program.args) {
  const runs = [];
  for (const seed of seedsOf({ seeds }).map((index) => firstSeed + index)) {
    const run = await stored(store, { name, seed, precision, finish }, () =>
      runOnce(shiftsIn({ data, models })[name], seed),
    );
    console.error(JSON.stringify({ name, seed, ...run }));
    runs.push(run);
  }
  const scores = runs.flatMap(({ held }) => held).filter(({ interval }) => interval);
  const inside = scores.filter(
    ({ truth, interval = [NaN, NaN] }) => interval[0] <= truth && truth <= interval[1],
  );
  rows.push([
    name,
    ...[mean(runs.map(({ taught }) => taught)), mean(runs.map(({ random }) => random))].map((f1) =>
      finish ? points(f1) : '',
    ),
    finish ? runs.map(({ taught, random }) => signed(taught - random)).join(', ') : '',
    runs.map(({ needed }) => `${needed.guessed} of ${needed.unlearned}`).join(', '),
    `${inside.length} of ${scores.length}`,
  ]);
}
printTable('lessons', ['shift', 'lesson', 'random', 'by seed', 'corrections', 'intervals that held'], rows);
