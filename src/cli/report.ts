import type { Report, Result } from '../index.js';
import { adviceOn } from '../report/advice.js';
import type { Invocation } from '../report/commands.js';
import { factsOf, known } from '../report/facts.js';
import { NOT_WRITTEN } from '../report/file.js';
import { shiftOf, verdictOf } from '../report/verdict.js';
import type { User } from './user.js';
import { count, duration, facts, table } from './text.js';

function describeRun(report: Report, { options: { output, report: page } }: Invocation): string {
  const { epochs, keptEpoch, entities, dev } = report;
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
    [describeRun(report, call), describeCounts(report), describeVerdict(report, call)]
      .filter(Boolean)
      .join('\n\n'),
  );
  user.warn(report.warnings);
}
