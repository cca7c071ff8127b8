import { InvalidArgumentError, Option } from 'commander';
import { TASK_NAMES } from '../text/document.js';
import { goldFlag, wordListFlag } from './gold-flags.js';

// Commander names each flag's value as the library names its option, and the library checks them all.
export interface DisplayFlags {
  json?: boolean;
  quiet?: boolean;
}

export function parseNumber(text: string): number {
  const value = Number(text);
  if (text.trim() === '' || Number.isNaN(value)) throw new InvalidArgumentError('Give a number.');
  return value;
}

export function parsePort(text: string): number {
  const port = parseNumber(text);
  if (Number.isInteger(port) && port >= 0 && port <= 65_535) return port;
  throw new InvalidArgumentError('Give a whole number from 0 to 65535.');
}

/** Splits at the first `=`. */
export function parsePair(text: string, form: string): [string, string] {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError(`Write it as ${form}.`);
  return [text.slice(0, at), text.slice(at + 1)];
}

function addRenaming(text: string, earlier: Record<string, string> | undefined): Record<string, string> {
  const [gold, model] = parsePair(text, 'GOLD=MODEL');
  return { ...earlier, [gold]: model };
}

/** In `--label-map 1=yes -1=no`, commander would take the second pair for a flag. This repeats the flag. */
export function separateNegativeLabels(argv: readonly string[]): string[] {
  let flag = '';
  return argv.flatMap((argument, index) => {
    if (flag === '--label-map' && /^-\d.*=/.test(argument)) {
      return argv[index - 1] === flag ? [argument] : [flag, argument];
    }
    if (argument.startsWith('-')) flag = argument;
    return [argument];
  });
}

export const MODEL_HELP = 'a name on the Hugging Face hub, or a folder';

export const engineFlags = () => [
  new Option('--device <name>', 'auto, cpu or cuda:N (default: auto)'),
  new Option('--threads <count>', 'threads to compute with (default: one for each core)').argParser(
    parseNumber,
  ),
];

export const loadFlags = () => [
  new Option('--revision <name>', 'a branch, tag or commit of a hub model'),
  new Option('--units <units>', 'what a tagger labels: words or pieces'),
  new Option('--scheme <scheme>', "a tagger's tag scheme: bio, iob1, bioes or plain"),
  new Option('--precision <name>', 'of the matrix products when predicting: fp32, bf16 or int8'),
  wordListFlag('rules', 'a word list that is applied after a tagger'),
  new Option('--no-rules', 'turn off the rules that were saved with the model'),
  ...engineFlags(),
];

export const inputFlags = () => [
  new Option(
    '--input-format <name>',
    'text, lines, jsonl, csv, tsv, parquet, conll, fasttext, brat or anafora (default: told from each file)',
  ),
  new Option('--text-column <name>', 'the column or key that holds the text'),
  new Option('--label-column <name>', 'the column or key that holds the gold'),
  new Option('--id-column <name>', 'the column or key that holds the id'),
  new Option(
    '--separator <character>',
    "between a table's cells, or tab (default: told from each file)",
  ).argParser((text) => (text === 'tab' || text === '\\t' ? '\t' : text)),
  new Option('--label-names <name...>', 'the names of tags or classes that a file has as numbers, from 0'),
];

export const decoderFlag = () =>
  new Option('--decoder <name>', 'how a tagger picks its tags (default: viterbi)').choices([
    'viterbi',
    'argmax',
  ]);

export const minScoreFlag = () =>
  new Option(
    '--min-score <score>',
    'leave out a span or label that scores under this, from 0 to 1',
  ).argParser(parseNumber);

export const scoreFlags = () => [
  ...inputFlags(),
  new Option('--ignore <label...>', 'labels to leave out of the score'),
  new Option('--label-map <gold=model...>', "rename gold labels to the model's").argParser(addRenaming),
  new Option('--positive <label>', "the class whose precision, recall and F1 are a classifier's score"),
];

export const trainingFlags = () => [
  new Option('--overwrite', "replace an earlier output, or another run's checkpoint"),
  goldFlag('dev', 'gold that chooses checkpoints and settings'),
  goldFlag('test', 'gold that is only scored, source against result'),
  ...scoreFlags(),
  ...loadFlags(),
  new Option(
    '--memory <size>',
    "for the corpus's tokens, targets and features, such as 2GB; the rest is spilled",
  ),
  new Option(
    '--disk <size>',
    'for what is spilled, in TMPDIR; 0 spills nothing (default: half of its free space)',
  ),
  jsonFlag(),
  quietFlag(),
];

export const methodFlags = () => [
  new Option('--method <name>', 'auto (the default), ptst, teacher-student or prototypes'),
  goldFlag('labelled', 'gold that is trained on, after the method'),
  wordListFlag('hints', 'a word list that corrects the labels on which the model trains'),
  new Option('--preset <name>', "paper: the paper's exact setting"),
];

export const resumeFlag = () =>
  new Option('--resume', "accept this run's finished output, and never replace a checkpoint");

/** `drug,dose` is two names. One with such a comma goes by --set. */
export const labelSetFlags = () => [
  new Option('--label-set <name...>', "all the types or classes that you want, if not the model's").argParser(
    (text, earlier: string[] | undefined) => [...(earlier ?? []), ...text.split(/,(?! )/).filter(Boolean)],
  ),
  new Option('--task <name>', "a bare encoder's task, if not that of the gold").choices(TASK_NAMES),
];

export const modelFlags = () => [
  resumeFlag(),
  ...labelSetFlags(),
  new Option('--add-labels', "give a trained model the gold's labels that it lacks"),
  new Option('--report <file>', 'write a report as one HTML page, which quotes the text'),
  seedFlag(),
];

export const seedFlag = () =>
  new Option('--seed <number>', 'fixes the order of batches and the dropout (default: 0)').argParser(
    parseNumber,
  );

export const jsonFlag = () => new Option('--json', 'print the result as JSON');

export const quietFlag = () => new Option('--quiet', 'show no progress');
