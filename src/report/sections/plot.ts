// The frame that the page's line charts share.
import { type ScaleLinear, scaleLinear } from 'd3-scale';
import { type Content, html } from '../html.js';

export const BOX = { width: 420, height: 210, left: 52, right: 406, top: 22, bottom: 174 };

type Axis = ScaleLinear<number, number>;

export const acrossAxis = (domain: number[]): Axis => scaleLinear(domain, [BOX.left, BOX.right]);
export const upAxis = (domain: number[]): Axis => scaleLinear(domain, [BOX.bottom, BOX.top]).nice(4);

/** For rates in points. It has at least two on each side, so that noise does not look like a cliff. */
export function rateDomain(values: number[]): number[] {
  const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  return [Math.max(0, low - 2), Math.min(100, high + 2)];
}

interface Frame {
  title: string;
  note: string;
  /** What runs across. */
  by: string;
  x: Axis;
  y: Axis;
  ticks: number[];
}

export function figure({ title, note, by, x, y, ticks }: Frame, marks: Content): Content {
  const level = (value: number) =>
    html`<path class="grid" d="M${BOX.left} ${y(value).toFixed(1)}H${BOX.right}" />
      <text x="${BOX.left - 8}" y="${y(value).toFixed(1)}" dy="4" text-anchor="end">${value}</text>`;
  const tick = (value: number) =>
    html`<text x="${x(value).toFixed(1)}" y="${BOX.bottom + 16}" text-anchor="middle">${value}</text>`;
  return html`<figure>
    <figcaption><b>${title}</b> ${note}</figcaption>
    <svg viewBox="0 0 ${BOX.width} ${BOX.height}" role="img" aria-label="${title}, by ${by}">
      ${y.ticks(4).map(level)} ${ticks.map(tick)}
      <text x="${(BOX.left + BOX.right) / 2}" y="${BOX.height - 4}" text-anchor="middle">${by}</text>
      ${marks}
    </svg>
  </figure>`;
}

export function dottedLine({ x, y }: Pick<Frame, 'x' | 'y'>, places: number[][], colour = 0): Content {
  const all = places.map(([across, up]) => [x(across).toFixed(1), y(up).toFixed(1)]);
  const path = all.map(([across, up], index) => `${index > 0 ? 'L' : 'M'}${across} ${up}`);
  const dots = all.map(([across, up]) => html`<circle cx="${across}" cy="${up}" r="3" />`);
  return html`<g class="line colour-${colour}"><path d="${path}" />${dots}</g>`;
}
