import { type LabelMetrics, type Metrics, shownRates } from '../scoring/metrics.js';
import { count, percent } from '../text/display.js';
import { table } from './text.js';

function rates(scored: Metrics | LabelMetrics): string[] {
  const { precision, recall, f1 } = shownRates(scored);
  return [precision, recall, f1].map((rate) => (rate === undefined ? '-' : percent(rate)));
}

export function describeMetrics(metrics: Metrics & { withoutRules?: Metrics }): string {
  const { accuracy, macro, positive, byLabel, documents } = metrics;
  const classes = positive === undefined ? 'mean of the classes' : `positive (${positive})`;
  const scores = table([
    ['label', 'precision', 'recall', 'F1', 'gold', 'predicted', 'correct'],
    ...Object.entries(byLabel).map(([label, each]) => [
      label,
      ...rates(each),
      ...[each.gold, each.predicted, each.correct].map(count),
    ]),
    [],
    [macro ? 'micro' : accuracy === undefined ? 'all spans' : classes, ...rates(metrics)],
    ...(macro ? [['macro', '', '', percent(macro.f1)]] : []),
    ...(metrics.withoutRules ? [['without rules', ...rates(metrics.withoutRules)]] : []),
  ]);
  const right = accuracy === undefined ? '' : `, accuracy ${percent(accuracy)}`;
  return `${scores}\n${count(documents)} document(s) scored${right}`;
}
