import { count, signed } from '../../text/display.js';
import type { Report } from '../../training/report.js';
import { html } from '../html.js';
import { shiftOf } from '../verdict.js';
import { labelOf, type Section, table } from './parts.js';

export function countsSection(report: Report): Section | undefined {
  const labels = Object.entries(shiftOf(report)?.byLabel ?? {}).sort(([, a], [, b]) => b.source - a.source);
  if (labels.length === 0) return undefined;
  const most = Math.max(...labels.map(([, { source, adapted }]) => Math.max(source, adapted)));
  const bar = (side: string, value: number) =>
    html`<div class="bar ${side}" style="width: ${((100 * value) / most).toFixed(1)}%"></div>`;
  const rows = labels.map(([label, { source, adapted }]) => [
    labelOf(label),
    count(source),
    count(adapted),
    signed(adapted - source, count),
    [bar('before', source), bar('after', adapted)],
  ]);
  const sides = ['before', 'after'].map((side) => html`<span class="key ${side}">${side}</span>`);
  const { sentences, trainedSentences } = report.corpus;
  const body = html`<p>
      What each model finds in ${trainedSentences < sentences ? 'the text that it read' : 'your text'}, before
      any rules. A label that has shrunk may have lost mistakes or right answers; the changes below show
      which.
    </p>
    ${table('figures counts', ['label', ...sides, 'change', ''], rows)}`;
  return { id: 'counts', title: 'Counts by label', basis: 'signal', body };
}
