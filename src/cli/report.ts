import type { Report, Result } from '../index.js';
import { adviceOn } from '../report/advice.js';
import type { Invocation } from '../report/commands.js';
import { factsOf, known } from '../report/facts.js';
import { NOT_WRITTEN } from '../report/file.js';
import { describeCheck } from '../report/teacher.js';
import { shiftOf, verdictOf } from '../report/verdict.js';
import { showId, shownRates } from '../scoring/index.js';
import { counted, points } from '../text/display.js';
import type { Slip } from '../training/validation/slips.js';
import type { User } from './user.js';
import { count, duration, facts, table } from './text.js';

const SHOWN_SLIPS = 3;

function describeSlips(slips: Slip[]): string {
  const places = slips.map(({ id, file, line }) => (file && line ? `${file}:${line}` : `id ${showId(id)}`));
  const shown = [...new Set(places)].slice(0, SHOWN_SLIPS).join(', ');
  return `${counted(slips.length, 'label')} to check, as at ${shown}; --report shows them`;
}

function describeRun(report: Report, { options: { output, report: page } }: Invocation): string {
  const { epochs, keptEpoch, entities, dev, crossValidation, teacher } = report;
  const { slips = [] } = crossValidation ?? {};
  const curve = crossValidation?.curve.map(({ sentences, f1 }) => `${points(f1)} with ${count(sentences)}`);
  const shift = shiftOf(report);
  const settings = ['epochs', 'learningRate', 'batchSize', 'frozenLayers', 'temperature', 'threshold']
    .filter((key) => key in report.settings)
    .map((key) => `${key}=${String(report.settings[key])}`);
  const ratio = typeof entities?.ratio === 'number' ? `, a ratio of ${entities.ratio.toFixed(2)}` : '';
  const written = !report.warnings.some((warning) => warning.startsWith(NOT_WRITTEN));
  return facts([
    ...factsOf(report),
    ...known([
      ['settings', settings.join(' ')],
      ...report.decisions.map((decision): [string, string] => ['chose', decision]),
      ['loss', epochs.length > 0 && epochs.map(({ loss }) => loss.toFixed(4)).join(' ')],
      ['kept', (keptEpoch === 0 || keptEpoch !== epochs.length) && `epoch ${keptEpoch}`],
      ['entities', entities && `${count(entities.source)} before, ${count(entities.adapted)} after${ratio}`],
      ['changed', shift && `${count(shift.changedSentences)} ${entities ? 'sentences' : 'inputs'}`],
      ['dev', dev && `F1 ${(100 * dev.f1).toFixed(1)}`],
      ['folds', crossValidation?.summary],
      ['curve', curve?.join(', ')],
      ['slips', slips.length > 0 && describeSlips(slips)],
      ['teacher', teacher && describeCheck(teacher)],
      ['test', report.test?.summary],
      ['time', duration(report.seconds.total)],
      ['saved in', String(output)],
      ['report', written && typeof page === 'string' && page],
    ]),
  ]);
}

function describeCounts(report: Report): string | false {
  const labels = Object.entries(shiftOf(report)?.byLabel ?? {}).map(([label, counts]) => [
    label,
    count(counts.source),
    count(counts.adapted),
  ]);
  return labels.length > 0 && table([['label', 'before', 'after'], ...labels]);
}

function describeTeacher({ teacher }: Report): string | false {
  const labels = Object.entries(teacher?.score?.byLabel ?? {}).map(([label, own]) => {
    const { precision, recall, f1 } = shownRates(own);
    return [label, ...[precision, recall, f1].map((rate) => (rate === undefined ? '-' : points(rate)))];
  });
  return labels.length > 0 && table([['teacher', 'precision', 'recall', 'F1'], ...labels]);
}

/** The top of the page, in five lines. They come last, where they stay in view. */
function describeVerdict(report: Report, call: Invocation): string {
  const { finding, headline, measured, signal } = verdictOf(report);
  const [{ advice, command }] = adviceOn(report, finding, call).next;
  return facts(
    known([
      ['verdict', headline],
      ['measured', measured],
      ['signal', signal],
      ['next', advice],
      ['run', command],
    ]),
  );
}

export async function printReport(
  user: User,
  { model, report }: Result,
  call: Invocation,
  json: boolean | undefined,
): Promise<void> {
  await model.dispose();
  await user.print(report, json, () =>
    [
      describeRun(report, call),
      describeCounts(report),
      describeTeacher(report),
      describeVerdict(report, call),
    ]
      .filter(Boolean)
      .join('\n\n'),
  );
  user.warn(report.warnings);
}
