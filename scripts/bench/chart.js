// Draws docs/benchmarks.svg from docs/benchmarks.json.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../setup/run.js';

const { ptst, predict, distill } = JSON.parse(readFileSync(join(root, 'docs/benchmarks.json'), 'utf8'));

const [WIDTH, BARS_START, BARS_WIDTH, ROW] = [720, 230, 410, 24];
const [OURS, PEER] = ['#1769aa', '#a3abb4'];

/** @typedef {{ name: string, value: number }} Bar */

/** @type {(runs: { name: string, seconds: number }[], name: string) => number} */
const secondsOf = (runs, name) => runs.find((run) => run.name === name)?.seconds ?? NaN;

/** @type {{ title: string, bars: Bar[] }[]} */
const panels = [
  {
    title: `PTST on ${ptst.result.sentences} sentences: seconds (shorter is better)`,
    bars: [
      { name: 'careful PyTorch', value: secondsOf(ptst.result.peers, 'careful') },
      { name: 'acclimate fp32', value: secondsOf(ptst.result.ours, 'fp32') },
      { name: 'the fp32 floor', value: ptst.result.floor.seconds },
      { name: 'acclimate, with shortcuts', value: secondsOf(ptst.result.ours, 'together') },
    ],
  },
  {
    title: 'Prediction: tokens a second (longer is better)',
    bars: /** @type {{ name: string, tokensPerSecond: number }[]} */ (predict.result.results)
      .map(({ name, tokensPerSecond }) => ({ name, value: tokensPerSecond }))
      .sort((first, second) => first.value - second.value),
  },
  {
    title: 'The same tagger and its student, in int8: tokens a second',
    bars: [
      { name: 'OpenVINO', value: distill.result[0].tokensPerSecond.openvino },
      { name: 'acclimate distill', value: distill.result[0].tokensPerSecond.student },
    ],
  },
];

/** @type {(x: number, y: number, content: string, attributes?: string) => string} */
const text = (x, y, content, attributes = '') =>
  `<text x="${x}" y="${y}" ${attributes}>${content.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</text>`;

const shapes = [];
let top = 0;
for (const { title, bars } of panels) {
  shapes.push(text(16, (top += 30), title, 'font-weight="bold"'));
  top += 12;
  const longest = Math.max(...bars.map(({ value }) => value));
  for (const { name, value } of bars) {
    const width = Math.round((BARS_WIDTH * value) / longest);
    const fill = name.startsWith('acclimate') ? OURS : PEER;
    shapes.push(
      text(BARS_START - 8, top + 14, name, 'text-anchor="end"'),
      `<rect x="${BARS_START}" y="${top}" width="${width}" height="18" fill="${fill}"/>`,
      text(
        BARS_START + width + 6,
        top + 14,
        value.toLocaleString('en-US', { maximumFractionDigits: value < 100 ? 1 : 0 }),
      ),
    );
    top += ROW;
  }
}
shapes.push(
  text(16, (top += 24), `${ptst.hardware}, ${ptst.vectors}, ${ptst.threads} threads`, 'fill="#57606a"'),
);

const size = `width="${WIDTH}" height="${top + 16}"`;
const svg = [
  `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="14" fill="#1f2328">`,
  `<rect ${size} fill="#fff"/>`,
  ...shapes,
  '</svg>\n',
];
writeFileSync(join(root, 'docs/benchmarks.svg'), svg.join('\n'));
