import { scaleLinear } from 'd3-scale';
import { signed } from '../../text/display.js';
import type { Report } from '../../training/report.js';
import type { Comparison } from '../../workspace/gold-set.js';
import { adviceOn, type NextStep } from '../advice.js';
import { type Invocation, placeholders } from '../commands.js';
import { type Content, html } from '../html.js';
import { comparisonOf, type Verdict } from '../verdict.js';
import { commandBlock, folded } from './parts.js';

/** The change in F1 and its interval, on an axis that has no change in the middle. */
function intervalPlot({ difference, interval: [low, high] }: Comparison): Content {
  const reach = Math.max(0.01, ...[difference, low, high].map(Math.abs));
  const x = scaleLinear([-reach, reach], [24, 356]).nice(4);
  const tick = (value: number) =>
    html`<text x="${x(value)}" y="44" text-anchor="middle">${signed(value)}</text>`;
  return html`<svg class="interval" viewBox="0 0 380 48" role="img" aria-label="The change in F1">
    <path class="grid" d="M24 16H356" />
    <path class="zero" d="M${x(0)} 2V30" />
    <path class="spread" d="M${x(low)} 16H${x(high)}" />
    <circle cx="${x(difference)}" cy="16" r="6" />
    ${x.ticks(4).map(tick)}
  </svg>`;
}

function steps(list: NextStep[]): Content {
  return html`<ol>
    ${list.map(({ advice, command }) => html`<li>${advice}${commandBlock(command)}</li>`)}
  </ol>`;
}

function notes(kind: string, title: string, items: string[]): Content {
  if (items.length === 0) return undefined;
  return html`<div class="${kind}">
    <h2>${title}</h2>
    <ul>
      ${items.map((item) => html`<li>${item}</li>`)}
    </ul>
  </div>`;
}

export function summary(report: Report, verdict: Verdict, call: Invocation): Content {
  const comparison = comparisonOf(report, report.test ? 'test' : 'crossValidation');
  const { next, later } = adviceOn(report, verdict.finding, call);
  const unnamed = call.command === 'train' || placeholders(call.options).length > 0;
  return html`<section id="verdict" class="${verdict.tone}">
    <div class="card" id="measured">
      <h2>Measured <small>against gold labels</small></h2>
      <p>${verdict.measured}</p>
      ${comparison && intervalPlot(comparison)}
    </div>
    <div class="card" id="signal">
      <h2>Only a signal <small>it cannot show a gain</small></h2>
      <p>${verdict.signal}</p>
    </div>
    ${notes('card wide warnings', 'Warnings', report.warnings)}
    <div class="card wide" id="next">
      <h2>The cheapest next step</h2>
      ${steps(next)} ${later.length > 0 && folded('After that: improve it with a few labels', steps(later))}
      ${unnamed && html`<p class="remainder">A word in capitals stands for a path of yours.</p>`}
    </div>
    ${notes('wide decisions', 'What the run chose, and why', report.decisions)}
  </section>`;
}
