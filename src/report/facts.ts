// What was run, as names and values. The page and the terminal both show these.
import { count, counted, percent } from '../text/display.js';
import type { Report } from '../training/report.js';
import { describeAnswers } from './teacher.js';

export type Fact = [name: string, value: string];

export function known(rows: [name: string, value: string | false | undefined][]): Fact[] {
  return rows.filter((row): row is Fact => typeof row[1] === 'string');
}

function describeCharts({
  medianLog10Paths,
  singlePathShare,
  goldShare,
}: NonNullable<Report['charts']>): string {
  const paths = medianLog10Paths < 6 ? count(10 ** medianLog10Paths) : `10^${medianLog10Paths.toFixed(1)}`;
  const gold = goldShare === undefined ? '' : `; ${percent(goldShare)} of gold paths are inside`;
  return `a median of ${paths} paths; ${percent(singlePathShare)} hold only one${gold}`;
}

export function factsOf(report: Report): Fact[] {
  const { source, corpus, members, charts, taughtShare, prototypes, hints, labelled, spilledBytes } = report;
  const { teacher, calibration } = report;
  const sizes = `${counted(corpus.documents, 'document')}, ${count(corpus.tokens)} tokens, ${counted(corpus.sentences, 'sentence')}`;
  const memory = Object.entries(prototypes?.sizes ?? {}).map(([label, size]) => `${size} of ${label}`);
  return known([
    ['source', source.name + (source.revision ? ` at ${source.revision}` : '')],
    ['tags', report.units && `${report.scheme ?? ''}, on ${report.units}`],
    [
      'method',
      `${report.method}, seed ${report.seed}${members.length > 0 ? `, ${members.length} members` : ''}`,
    ],
    ['corpus', `${sizes} (${count(corpus.trainedSentences)} trained on)`],
    ['ranks', report.ranks !== undefined && String(report.ranks)],
    [
      'spilled',
      spilledBytes !== undefined && `${count(Math.ceil(spilledBytes / 2 ** 20))} MB, to a scratch file`,
    ],
    ['hints', hints && `${hints.matched} of ${hints.phrases} match, in ${counted(hints.matches, 'place')}`],
    ['labelled', labelled && counted(labelled.sentences, 'sentence')],
    ['taught by', teacher && describeAnswers(teacher)],
    ['calibrated', calibration && (calibration.on === 'dev' ? 'on the dev set' : 'by cross-validation')],
    ['charts', charts && describeCharts(charts)],
    ['teacher', taughtShare !== undefined && `confident on ${percent(taughtShare)} of units`],
    [
      'prototypes',
      prototypes && `${memory.join(', ')}; they label ${percent(prototypes.labelledShare)} of inputs`,
    ],
  ]);
}
