import { count, points } from '../../text/display.js';
import type { Report } from '../../training/report.js';
import { html } from '../html.js';
import { type Section, table } from './parts.js';
import { acrossAxis, dottedLine, figure, rateDomain, upAxis } from './plot.js';

const GOLD = {
  test: 'the test set',
  dev: 'the dev set',
  crossValidation: "the cross-validation's quick fits",
};
const RATES = ['precision', 'recall'] as const;

export function tradeoffSection({ tradeoff, calibration, task }: Report): Section | undefined {
  if (!tradeoff) return undefined;
  // Where nothing is left there is no precision.
  const lines = RATES.map((rate) =>
    tradeoff.points
      .filter(({ predicted }) => predicted > 0 || rate === 'recall')
      .map((point) => [point.minScore, 100 * point[rate]]),
  );
  const axes = { x: acrossAxis([0, 1]), y: upAxis(rateDomain(lines.flat().map(([, rate]) => rate))) };
  const plot = figure(
    { ...axes, title: 'Precision and recall', note: '', by: 'minScore', ticks: axes.x.ticks(5) },
    lines.map((line, colour) => dottedLine(axes, line, colour)),
  );
  const rows = tradeoff.points.map(({ minScore, predicted, precision, recall, f1 }) => [
    ...[minScore, count(predicted), predicted > 0 ? points(precision) : '–', points(recall), points(f1)],
  ]);
  const effect =
    task === 'classification' ? 'gives no class where none reaches it' : 'leaves out what scores under it';
  const body = html`<p>
      <code>--min-score</code> ${effect}. These figures are from ${GOLD[tradeoff.on]}.
      ${calibration ? `The scores were calibrated on ${GOLD[calibration.on]}.` : 'This run did not calibrate the scores.'}
    </p>
    <ul class="legend">
      ${RATES.map((rate, colour) => html`<li class="colour-${colour}">${rate}</li>`)}
    </ul>
    <div class="plots">
      ${plot} ${table('figures', ['minScore', 'predicted', 'precision', 'recall', 'F1'], rows)}
    </div>`;
  return { id: 'tradeoff', title: 'Precision against recall', basis: 'measured', body };
}
