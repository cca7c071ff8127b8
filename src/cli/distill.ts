import { type Command, Option } from 'commander';
import type { DistillReport } from '../distill/report.js';
import { points } from '../text/display.js';
import { type DisplayFlags, MODEL_HELP, parseNumber, resumeFlag, seedFlag, trainingFlags } from './flags.js';
import { goldFlag } from './gold-flags.js';
import { optionsOf, requireOutput, type SettingFlags, settingFlags } from './options.js';
import { count, counted, duration, facts, table } from './text.js';
import type { User } from './user.js';

type Flags = SettingFlags & DisplayFlags;

function describe(report: DistillReport, output: string): string {
  const { teacher, student, curve, corpus, precision, agreement, agreesWell, speedUp, test } = report;
  const row = (
    name: string,
    { layers, bytes, tokensPerSecond }: Omit<typeof teacher, 'name'>,
    agrees = '',
  ) => [name, String(layers), count(bytes / 1e6), count(tokensPerSecond), agrees];
  const sizes = table([
    ['', 'layers', 'MB', 'tokens a second', 'agreement'],
    row('teacher', teacher),
    ...curve.map((own) =>
      row(own.layers === student.layers ? 'student (kept)' : 'student', own, points(own.agreement)),
    ),
  ]);
  const flag = precision === 'int8' ? ' --precision int8' : '';
  return `${sizes}\n\n${facts([
    ['student', `${counted(student.layers, 'layer')} of ${student.name}`],
    [
      'text',
      `${count(corpus.tokens)} tokens given, ${count(corpus.trainedTokens)} trained on, ${count(corpus.heldTokens)} held back`,
    ],
    ...report.decisions.map((decision): [string, string] => ['chose', decision]),
    ['agreement', `${points(agreement)} with the teacher, which is ${agreesWell ? 'good' : 'poor'}`],
    ['speed', `${speedUp.toFixed(1)} times the teacher's${precision ? `, both in ${precision}` : ''}`],
    ...(test ? [['test', test.summary] as [string, string]] : []),
    ['time', duration(report.seconds.total)],
    ['saved in', output],
    ['next', `acclimate serve ${/^[\w./-]+$/.test(output) ? output : 'FOLDER'}${flag}`],
  ])}`;
}

async function run(
  user: User,
  model: string,
  paths: string[],
  { json, quiet, ...flags }: Flags,
): Promise<void> {
  const options = await optionsOf(flags);
  const output = requireOutput(options);
  const { distill } = await import('../api/distill.js');
  const result = await distill({ ...options, ...user.control(quiet), model, data: { paths } });
  await result.model.dispose();
  await user.print(result.report, json, (report) => describe(report, output));
  user.warn(result.report.warnings);
}

export function addDistill(program: Command, user: User): void {
  const command = program
    .command('distill')
    .description("train a small, fast model to give a model's answers on your kind of text")
    .argument('<model>', MODEL_HELP)
    .argument('<data...>', 'files or folders of text; their labels are never read')
    .option('-o, --output <folder>', 'where to save the student (required)')
    .action((model: string, paths: string[], flags: Flags) => run(user, model, paths, flags));
  for (const flag of [
    new Option(
      '--student <name>',
      'the encoder to start from, which may be the teacher (default: a small one that suits the text)',
    ),
    new Option(
      '--layers <count>',
      'how many of its layers (default: the fewest that agree well enough)',
    ).argParser(parseNumber),
    goldFlag('labelled', "gold that is trained on, beside the teacher's answers"),
    ...settingFlags(),
    resumeFlag(),
    seedFlag(),
    ...trainingFlags().filter(({ long }) => long !== '--dev'),
  ])
    command.addOption(flag);
}
