import type { Report, Result } from '../index.js';
import type { Session } from './session.js';
import { count, duration, facts, percent, table } from './text.js';

type Fact = [name: string, value: string | false | undefined];

function describeCharts({
  medianLog10Paths,
  singlePathShare,
  goldShare,
}: NonNullable<Report['charts']>): string {
  const paths = medianLog10Paths < 6 ? count(10 ** medianLog10Paths) : `10^${medianLog10Paths.toFixed(1)}`;
  const gold = goldShare === undefined ? '' : `; ${percent(goldShare)} of gold paths are inside`;
  return `a median of ${paths} paths; ${percent(singlePathShare)} hold only one${gold}`;
}

function diagnostics({ charts, taughtShare, prototypes }: Report): Fact[] {
  const sizes = Object.entries(prototypes?.sizes ?? {}).map(([label, size]) => `${size} of ${label}`);
  return [
    ['charts', charts && describeCharts(charts)],
    ['teacher', taughtShare !== undefined && `confident on ${percent(taughtShare)} of units`],
    [
      'prototypes',
      prototypes && `${sizes.join(', ')}; they label ${percent(prototypes.labelledShare)} of inputs`,
    ],
  ];
}

function describeReport(report: Report, output: string): string {
  const { source, corpus, epochs, keptEpoch, members, entities, dev } = report;
  const shift = entities ?? report.classes;
  const settings = ['epochs', 'learningRate', 'batchSize', 'frozenLayers', 'temperature', 'threshold']
    .filter((key) => key in report.settings)
    .map((key) => `${key}=${String(report.settings[key])}`);
  const ratio = typeof entities?.ratio === 'number' ? `, a ratio of ${entities.ratio.toFixed(2)}` : '';
  const sizes = `${count(corpus.documents)} documents, ${count(corpus.tokens)} tokens, ${count(corpus.sentences)} sentences`;
  const rows: Fact[] = [
    ['source', source.name + (source.revision ? ` at ${source.revision}` : '')],
    ['tags', report.units && `${report.scheme ?? ''}, on ${report.units}`],
    [
      'method',
      `${report.method}, seed ${report.seed}${members.length > 0 ? `, ${members.length} members` : ''}`,
    ],
    ['settings', settings.join(' ')],
    ['corpus', `${sizes} (${count(corpus.trainedSentences)} trained on)`],
    ...diagnostics(report),
    ['loss', epochs.map(({ loss }) => loss.toFixed(4)).join(' ')],
    ['kept', keptEpoch !== report.settings.epochs && `epoch ${keptEpoch}`],
    ['entities', entities && `${count(entities.source)} before, ${count(entities.adapted)} after${ratio}`],
    ['changed', shift && `${count(shift.changedSentences)} ${entities ? 'sentences' : 'inputs'}`],
    ['dev', dev && `F1 ${(100 * dev.f1).toFixed(1)}`],
    ['test', report.test?.summary],
    ['time', duration(report.seconds.total)],
    ['saved in', output],
  ];
  const summary = facts(rows.filter((row): row is [string, string] => typeof row[1] === 'string'));
  const labels = Object.entries(shift?.byLabel ?? {}).map(([label, counts]) => [
    label,
    count(counts.source),
    count(counts.adapted),
  ]);
  return labels.length === 0 ? summary : `${summary}\n\n${table([['label', 'before', 'after'], ...labels])}`;
}

export async function printReport(
  session: Session,
  { model, report }: Result,
  output: string,
  json: boolean | undefined,
): Promise<void> {
  await model.dispose();
  await session.print(report, json, () => describeReport(report, output));
  session.warn(report.warnings);
}
