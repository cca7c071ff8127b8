import { count, counted, points } from '../../text/display.js';
import type { Report } from '../../training/report.js';
import type { CrossValidation } from '../../training/validation/validation.js';
import type { Answer, QuotedSlip } from '../../training/validation/slips.js';
import { type Content, html } from '../html.js';
import { windowOn } from '../quotes.js';
import { unitOf } from '../verdict.js';
import { LONGEST_QUOTE, placeOf } from './changes.js';
import { folded, labelOf, type Mark, quote, type Section, table } from './parts.js';
import { acrossAxis, dottedLine, figure, rateDomain, upAxis } from './plot.js';
import { byLabel } from './scores.js';

function curveOf({ curve }: CrossValidation, units: string): Content {
  const places = curve.map(({ sentences, f1 }) => [sentences, 100 * f1]);
  const ticks = curve.map(({ sentences }) => sentences);
  const axes = { x: acrossAxis([0, Math.max(...ticks)]), y: upAxis(rateDomain(places.map(([, f1]) => f1))) };
  const note = 'If it still rises at its end, more labels should help.';
  const by = `labelled ${units}`;
  const rows = curve.map(({ sentences, f1 }) => [count(sentences), points(f1)]);
  return html`<div class="plots">
    ${figure({ ...axes, title: 'F1', note, by, ticks }, dottedLine(axes, places))}
    ${table('figures', [by, 'F1'], rows)}
  </div>`;
}

function slipOf({ document, slip: { gold, predicted, score } }: QuotedSlip): Content {
  const { text, target } = document;
  const marksOf = (kind: Mark['kind'], answer: Answer | null): Mark[] =>
    answer?.start === undefined
      ? []
      : [{ ...answer, start: answer.start, end: answer.end ?? answer.start, kind }];
  const found = marksOf('after', predicted).at(0);
  const sure = `; ${score.toFixed(2)} sure`;
  const window = windowOn(text, found ?? target ?? { start: 0, end: 0 }, LONGEST_QUOTE);
  const said = (answer: Answer | null, other: Answer | null) =>
    answer ? labelOf(answer.label) : ['not ', labelOf(other?.label)];
  const sides = found
    ? [quote(text, window, marksOf('before', gold)), quote(text, window, [found])]
    : [said(gold, predicted), said(predicted, gold)];
  return html`<li>
    <cite>${placeOf(document)}${sure}</cite>
    <dl>
      ${
        !found &&
        html`<dt>text</dt>
          <dd>${quote(text, window, target ? [{ ...target, kind: 'same' }] : [])}</dd>`
      }
      <dt>gold</dt>
      <dd>${sides[0]}</dd>
      <dt>model</dt>
      <dd>${sides[1]}</dd>
    </dl>
  </li>`;
}

export function validationSection(report: Report, slips: QuotedSlip[]): Section | undefined {
  const { crossValidation: found } = report;
  if (!found) return undefined;
  const unit = unitOf(report);
  const said = [
    `${counted(found.sentences, `labelled ${unit}`)} were dealt into ${found.folds} folds,`,
    `and each fold was predicted by a quick fit of the top layer on the others.`,
    found.resampled && `The source's scores are in grey. The interval is from resampling ${found.resampled}.`,
  ];
  const listed =
    slips.length === 0
      ? html`<p>The quick fits were sure of nothing that contradicts the gold.</p>`
      : html`<p>
            A model that had not seen these is sure of another answer. Either may be right, so read them
            again.
          </p>
          <ol class="changes slips">
            ${slips.map(slipOf)}
          </ol>`;
  const body = html`<p>${said.filter(Boolean).join(' ')}</p>
    ${curveOf(found, `${unit}s`)} ${folded('Scores by label', byLabel(found.adapted, found.source))}
    <h3>Labels that look like slips</h3>
    ${listed}`;
  return { id: 'cross-validation', title: 'Cross-validation', basis: 'measured', body };
}
