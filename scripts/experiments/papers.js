// Runs the experiments of both papers, and prints each table beside the published figures.
import { Argument } from 'commander';
import { negationAblations, negationByData, timeAblations, timeOnDev } from './blcufight-tables.js';
import { experimentCommand } from './options.js';
import { confusionFigure, freezingTable, temperatureTable } from './ptst-tables.js';
import { Systems } from './systems.js';

const NAMES = [
  ...['ptst-2', 'ptst-3', 'ptst-figure-3'],
  ...['blcufight-2', 'blcufight-3', 'blcufight-4-and-6', 'blcufight-5'],
];

const program = experimentCommand('papers', 3)
  .addArgument(new Argument('[table...]', 'by default, all that have their data').choices(NAMES))
  .option('--time-model <model>', 'a hub name or a folder', 'clulab/roberta-timex-semeval')
  .option('--time-dev <folder>', "the task's news articles, with gold")
  .option('--time-test <folder>', "the task's food-security reports, some with gold")
  .option('--time-train <folder>', 'unlabelled text for teacher-student; by default that of --time-test')
  .option('--negation-model <model>', 'a hub name or a folder', 'tmills/roberta_sfda_sharpseed')
  .option('--negation-train <file>', 'its labels, if any, are not read')
  .option('--negation-dev <file>', 'with gold')
  .option('--negation-test <file>', 'with gold')
  .option(
    '--set <json>',
    'settings over the papers\', by method or "train": {"ptst":{"sampleTokens":6000}}',
    (text) => JSON.parse(text),
    {},
  )
  .parse();
const options = program.opts();
const shared = /** @type {import('./systems.js').Options} */ (options);

const time = { train: options.timeTrain ?? options.timeTest, dev: options.timeDev, test: options.timeTest };
const negation = { train: options.negationTrain, dev: options.negationDev, test: options.negationTest };
const taggers = new Systems(options.timeModel, shared);
const classifiers = new Systems(options.negationModel, shared);

const TIME = ['--time-dev', '--time-test'];
const NEGATION = ['--negation-train', '--negation-dev', '--negation-test'];
/** @type {Record<string, [needs: string[], run: () => Promise<void>]>} */
const tables = {
  'ptst-2': [['--time-dev'], () => temperatureTable(taggers, time.dev)],
  'ptst-3': [['--time-dev'], () => freezingTable(taggers, time.dev)],
  'ptst-figure-3': [['--time-test'], () => confusionFigure(taggers, time.test)],
  'blcufight-2': [NEGATION, () => negationAblations(classifiers, negation)],
  'blcufight-3': [NEGATION, () => negationByData(classifiers, negation)],
  'blcufight-4-and-6': [TIME, () => timeAblations(taggers, time)],
  'blcufight-5': [TIME, () => timeOnDev(taggers, time)],
};

const given = program.options.filter((flag) => options[flag.attributeName()]).map(({ long }) => long);
for (const name of program.args.length > 0 ? program.args : NAMES) {
  const [needs, run] = tables[name];
  const lacking = needs.filter((flag) => !given.includes(flag));
  if (lacking.length === 0) await run();
  else if (program.args.length > 0) program.error(`${name} needs ${lacking.join(' and ')}.`, { exitCode: 2 });
  else console.error(`${name} is left out, since it needs ${lacking.join(' and ')}.`);
}
