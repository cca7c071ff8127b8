import { sum } from '../../numbers.js';
import { type LabelMetrics, type Metrics, NONE, type Rates, shownRates } from '../../scoring/index.js';
import { count, counted, percent, points, signed } from '../../text/display.js';
import type { Report } from '../../training/report.js';
import { type Content, html } from '../html.js';
import { comparisonOf, sizeOf } from '../verdict.js';
import { folded, labelOf, type Section, table } from './parts.js';

const MOST_MATRIX_LABELS = 20;
/** In characters. Where the names need more room than this, they stand upright over their columns. */
const WIDEST_LEVEL_NAMES = 60;
const NARROWEST_COLUMN = 7;

export function byLabel(metrics: Metrics, source: Metrics | undefined): Content {
  const earlier = new Map(Object.entries(source?.byLabel ?? {}));
  const rates = (now: Metrics | LabelMetrics, was: Metrics | LabelMetrics | undefined) => {
    const shown = (rate: number | undefined) => (rate === undefined ? '–' : points(rate));
    const rate = (key: keyof Rates) => [
      was && html`<span class="was">${shown(shownRates(was)[key])} → </span>`,
      shown(shownRates(now)[key]),
    ];
    return [
      rate('precision'),
      rate('recall'),
      rate('f1'),
      ...(source ? [was && signed(now.f1 - was.f1)] : []),
    ];
  };
  const labels = Object.entries(metrics.byLabel).sort(([, a], [, b]) => b.gold - a.gold);
  const { accuracy, positive } = metrics;
  const overall = accuracy === undefined ? 'all' : positive === undefined ? 'mean' : 'positive';
  return table(
    'figures scores',
    ['label', 'gold', 'predicted', 'precision', 'recall', 'F1', ...(source ? ['change'] : [])],
    [
      ...labels.map(([label, own]) => [
        ...[labelOf(label), count(own.gold), count(own.predicted)],
        ...rates(own, earlier.get(label)),
      ]),
      [overall, '', '', ...rates(metrics, source)],
    ],
  );
}

function confusionMatrix({ confusion, byLabel: counts, accuracy }: Metrics): Content {
  const rows = new Map(Object.entries(confusion).map(([gold, row]) => [gold, new Map(Object.entries(row))]));
  const ranked = Object.entries(counts)
    .sort(([, a], [, b]) => b.gold - a.gold || b.predicted - a.predicted)
    .map(([label]) => label);
  const shown = ranked.slice(0, MOST_MATRIX_LABELS);
  const names = accuracy === undefined ? [...shown, NONE] : shown;
  const cellsOf = (gold: string) => {
    const row = rows.get(gold) ?? new Map<string, number>();
    const total = sum(row.values());
    return names.map((predicted) => {
      const times = row.get(predicted) ?? 0;
      if (times === 0) return '·';
      const kind = gold === predicted ? 'right' : 'wrong';
      return html`<div class="${kind}" style="--share: ${(times / total).toFixed(2)}">${count(times)}</div>`;
    });
  };
  const named = (label: string) => labelOf(label === NONE && accuracy === undefined ? undefined : label);
  const width = sum(names.map(({ length }) => Math.max(length, NARROWEST_COLUMN)));
  const upright = width > WIDEST_LEVEL_NAMES ? 'upright' : '';
  const hidden = ranked.length - shown.length;
  return html`${table(
    `matrix ${upright}`,
    ['gold ↓ predicted →', ...names.map(named)],
    names.map((gold) => [named(gold), ...cellsOf(gold)]),
  )}
  ${hidden > 0 && html`<p class="remainder">It leaves out ${counted(hidden, 'rarer label')}; --json has them all.</p>`}`;
}

export function scoresSection(report: Report, set: 'test' | 'dev'): Section | undefined {
  const metrics = set === 'test' ? report.test?.adapted : report.dev;
  if (!metrics) return undefined;
  const comparison = set === 'test' ? comparisonOf(report) : undefined;
  const { accuracy, macro, withoutRules } = metrics;
  const earlierMacro = comparison?.source.macro ? `${points(comparison.source.macro.f1)} → ` : '';
  const earlier =
    comparison?.source.accuracy === undefined ? '' : `${percent(comparison.source.accuracy)} → `;
  const said = [
    `On ${sizeOf(report, metrics)}${withoutRules ? ', with the rules' : ''}.`,
    comparison && `The source's scores are in grey. The interval is from resampling ${comparison.resampled}.`,
    macro && `The last row is micro-averaged. Macro F1 is ${earlierMacro}${points(macro.f1)}.`,
    accuracy !== undefined && `Accuracy is ${earlier}${percent(accuracy)}.`,
    set === 'dev' && 'Whatever was chosen by this set looks better here than it will on new text.',
  ];
  // Labels that hold independently are not taken for one another.
  const matrices = html`<h3>Confusion matrix</h3>
    ${confusionMatrix(metrics)}
    ${comparison && folded("The source's confusion matrix", confusionMatrix(comparison.source))}`;
  const body = html`<p>${said.filter(Boolean).join(' ')}</p>
    ${byLabel(metrics, comparison?.source)} ${!macro && matrices}`;
  return { id: set, title: set === 'test' ? 'Test scores' : 'Dev scores', basis: 'measured', body };
}
