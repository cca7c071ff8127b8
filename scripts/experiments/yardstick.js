// Runs a method over six shifts and prints F1 before and after. docs/results.md gives the method.
import { Argument, Option } from 'commander';
import { parseNumber } from '../../dist/cli/flags.js';
import { adapt, evaluate, load, suggest } from '../../dist/index.js';
import { Random } from '../../dist/random.js';
import { mean, points, printTable, signed, spread } from './figures.js';
import { experimentCommand, seedsOf } from './options.js';
import { goldOf, sampleOf, shiftsIn, SIX_SHIFTS } from './shifts.js';
import { stored } from './store.js';

/** @type {(text: string) => Record<string, unknown>} */
const parseMethod = (text) => (text.startsWith('{') ? JSON.parse(text) : { name: text });

const program = experimentCommand('yardstick', 3)
  .addArgument(
    new Argument('[shift...]', 'by default, the first six').choices(
      Object.keys(shiftsIn({ data: '', models: '' })),
    ),
  )
  .requiredOption('--data <folder>', 'the corpora, laid out as in shifts.js')
  .requiredOption('--models <folder>', 'holds the time and negation models')
  .option('--method <name-or-json>', 'such as ptst, or {"name":"ptst","epochs":2}', parseMethod, {
    name: 'auto',
  })
  .option('--tokens <count>', "the size of each seed's sample", parseNumber, 8000)
  .option('--first-seed <number>', 'to confirm on samples that exploring did not see', parseNumber, 0)
  .option('--hints <file>', 'a word list to train with')
  .option('--rules <file>', 'a word list to apply to the source, with no training')
  .addOption(
    new Option('--labels <kind>', 'label from one half of the documents, and score the other').choices([
      'suggested',
      'random',
    ]),
  )
  .option('-n <count>', 'how many labels', parseNumber, 96)
  .option('--held-out', 'score another sample than the one that was adapted to', false)
  .parse();
const { data, models, seeds, firstSeed, store, threads, ...setting } = program.opts();
const { tokens, hints, rules, labels, n, heldOut, precision } = setting;
const method = { trainingPrecision: precision, ...setting.method };

/** @typedef {Awaited<ReturnType<typeof goldOf>>} Documents @typedef {import('../../dist/index.js').Model} Model */

/** @type {<Item>(items: Item[], seed: number) => Item[][]} */
const halves = (items, seed) => {
  const order = Array.from(new Random(seed).shuffled([...items.keys()]), (index) => items[index]);
  return [order.slice(0, order.length >> 1), order.slice(order.length >> 1)];
};

/** @type {<Row extends { text: string }>(rows: Row[]) => { text: string }[]} */
const unlabelled = (rows) => rows.map(({ text }) => ({ text }));

/** The text to adapt to, any labels to train on, and the gold to score. @param {Model} model @param {Documents} gold @param {number} seed */
async function inputsFor(model, gold, seed) {
  if (!labels && !heldOut) {
    const test = await sampleOf(model, gold, tokens, seed);
    return { data: unlabelled(test), test };
  }
  const [pool, rest] = halves(gold, seed);
  const inputs = {
    data: unlabelled(await sampleOf(model, pool, tokens, seed)),
    test: await sampleOf(model, rest, tokens, seed),
  };
  if (!labels) return inputs;
  const sentences = await sampleOf(model, pool, Infinity, seed);
  const offered = sentences.map(({ id, text }) => ({ id, text }));
  const chosen = await suggest({ model, data: offered, n, random: labels === 'random', seed });
  return { ...inputs, labelled: chosen.map(({ source }) => sentences[Number(source.id)]), addLabels: true };
}

/** @param {import('./shifts.js').Shift} shift @param {number} seed */
async function runOnce(shift, seed) {
  const model = await load(shift.model, { precision, threads });
  try {
    const inputs = await inputsFor(model, await goldOf(shift), seed);
    if (rules) {
      const ruled = await evaluate({ model, data: inputs.test, rules, ...shift.scoring });
      return { before: ruled.withoutRules?.f1 ?? NaN, after: ruled.f1 };
    }
    const result = await adapt({ model, ...inputs, method, hints, seed, ...shift.scoring });
    await result.model.dispose();
    const { test, decisions, warnings, epochs, seconds } = result.report;
    const scores = { before: test?.source?.f1 ?? NaN, after: test?.adapted.f1 ?? NaN };
    return { ...scores, decisions, warnings, epochs, seconds: seconds.total };
  } finally {
    await model.dispose();
  }
}

const rows = [];
const gains = [];
for (const name of program.args.length > 0 ? program.args : SIX_SHIFTS) {
  const runs = [];
  for (const seed of seedsOf({ seeds }).map((index) => firstSeed + index)) {
    const shift = shiftsIn({ data, models })[name];
    const run = await stored(store, { name, seed, setting }, () => runOnce(shift, seed));
    console.error(JSON.stringify({ name, seed, ...run }));
    runs.push(run);
  }
  const own = runs.map(({ before, after }) => after - before);
  gains.push(mean(own));
  const source = points(mean(runs.map(({ before }) => before)));
  const adapted = spread(runs.map(({ after }) => after));
  rows.push([name, source, adapted, signed(mean(own)), own.map(signed).join(', ')]);
}
printTable(
  JSON.stringify(setting),
  ['shift', 'source', 'adapted', 'gain', 'by seed'],
  [...rows, ['mean', '', '', signed(mean(gains)), '']],
);
