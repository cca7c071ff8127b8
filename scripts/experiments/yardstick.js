// Runs a method over some shifts and prints F1 before and after. docs/results.md gives the method.
import { Argument, Option } from 'commander';
import { parseNumber } from '../../dist/cli/flags.js';
import { adapt, evaluate, load } from '../../dist/index.js';
import { mean, points, printTable, signed, spread } from './figures.js';
import { inputsFor } from './inputs.js';
import { experimentCommand, seedsOf } from './options.js';
import { shiftsIn, SIX_SHIFTS } from './shifts.js';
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
  .addOption(
    new Option(
      '--teacher <use>',
      "the shift's teacher: alone, with -n labels, or those labels alone",
    ).choices(['alone', 'both', 'neither']),
  )
  .option('--teacher-labels <file>', "with --teacher, another teacher's answers for the same text")
  .option('--encoder <name>', "a bare encoder, in place of the shift's source")
  .option('--held-out', 'score another sample than the one that was adapted to', false)
  .parse();
const { data, models, seeds, firstSeed, store, threads, ...setting } = program.opts();
const { hints, rules, precision, teacherLabels, encoder } = setting;
const method = { trainingPrecision: precision, ...setting.method };

/** @param {import('./shifts.js').Shift} shift @param {number} seed */
async function runOnce(shift, seed) {
  const model = await load(shift.model, { precision, threads });
  try {
    const inputs = await inputsFor(
      model,
      shift,
      /** @type {import('./inputs.js').Setting} */ (setting),
      seed,
    );
    if (rules) {
      const ruled = await evaluate({ model, data: inputs.test, rules, ...shift.scoring });
      return { before: ruled.withoutRules?.f1 ?? NaN, after: ruled.f1 };
    }
    const changes = {
      ...(teacherLabels && { teacher: { labels: teacherLabels } }),
      ...(encoder && { model: encoder, precision, threads }),
    };
    const result = await adapt({ model, ...inputs, ...changes, method, hints, seed, ...shift.scoring });
    await result.model.dispose();
    const { test, decisions, warnings, crossValidation, teacher, seconds } = result.report;
    const scores = { before: test?.source?.f1 ?? NaN, after: test?.adapted.f1 ?? NaN };
    const estimates = { crossValidated: crossValidation?.adapted.f1, teacher: teacher?.score?.f1 };
    return { ...scores, ...estimates, decisions, warnings, seconds: seconds.total };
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
