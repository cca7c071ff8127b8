import type { adapt } from '../index.js';
import { count, duration, facts, percent, table } from './text.js';

type Report = Awaited<ReturnType<typeof adapt>>['report'];

function pathCount(log10: number): string {
  return log10 < 6 ? count(10 ** log10) : `10^${log10.toFixed(1)}`;
}

export function describeReport(report: Report, output: string): string {
  const { source, corpus, charts, epochs, entities } = report;
  const settings = Object.entries(report.settings as object)
    .filter(([key, value]) => key !== 'name' && value !== undefined)
    .map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  const ratio = entities.ratio === null ? '' : `, a ratio of ${entities.ratio.toFixed(2)}`;
  const summary = facts([
    ['source', source.name + (source.revision ? ` at ${source.revision}` : '')],
    ['tags', `${report.scheme}, on ${report.units}`],
    ['method', `${report.method}, seed ${report.seed}`],
    ['settings', settings.join(' ')],
    [
      'corpus',
      `${count(corpus.documents)} documents, ${count(corpus.tokens)} tokens, ` +
        `${count(corpus.sentences)} sentences (${count(corpus.trainedSentences)} trained on)`,
    ],
    [
      'charts',
      `a median of ${pathCount(charts.medianLog10Paths)} paths; ${percent(charts.singlePathShare)} hold only one`,
    ],
    ['loss', epochs.map(({ loss }) => loss.toFixed(4)).join(' ')],
    ['entities', `${count(entities.source)} before, ${count(entities.adapted)} after${ratio}`],
    ['changed', `${count(entities.changedSentences)} sentences`],
    ['time', duration(report.seconds.total)],
    ['saved in', output],
  ]);
  const labels = Object.entries(entities.byLabel).map(([label, counts]) => [
    label,
    count(counts.source),
    count(counts.adapted),
  ]);
  return labels.length === 0 ? summary : `${summary}\n\n${table([['label', 'before', 'after'], ...labels])}`;
}
