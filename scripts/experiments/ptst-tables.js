// PTST's Tables 2 and 3, and its Figure 3.
import { mean, points, printTable } from './figures.js';
import { PTST } from './published.js';
import { ratesOf } from './systems.js';

/** @typedef {import('./systems.js').Systems} Systems */

const FREEZING = {
  nothing: { freezeEmbeddings: false, frozenLayers: 0 },
  embeddings: { frozenLayers: 0 },
  'and 6 layers': { frozenLayers: 6 },
  'and 12 layers': { frozenLayers: 12 },
};
const MOST_CONFUSIONS = 10;

/** @param {Systems} systems @param {string} dev */
export async function temperatureTable(systems, dev) {
  const rows = [['source', ratesOf(await systems.source([dev])), '', '', PTST.source, '', '']];
  for (const [temperature, published] of PTST.temperatures) {
    const runs = await systems.adapted({ name: 'ptst', temperature, ...FREEZING.nothing }, [dev], [dev]);
    const paths = 10 ** mean(runs.map(({ charts }) => charts?.medianLog10Paths ?? NaN));
    const inside = mean(runs.map(({ charts }) => charts?.goldShare ?? NaN));
    const size = paths < 1000 ? paths.toFixed(0) : paths.toExponential(1).replace('+', '');
    rows.push([String(temperature), ratesOf(runs), size, points(inside), ...published]);
  }
  const columns = ['P / R / F1', 'paths', 'gold inside'];
  printTable('PTST, Table 2', ['τ', ...columns, ...columns.map((name) => `published ${name}`)], rows);
}

/** @param {Systems} systems @param {string} dev */
export async function freezingTable(systems, dev) {
  const rows = [];
  for (const [name, frozen] of Object.entries(FREEZING)) {
    const runs = await systems.adapted({ name: 'ptst', temperature: 2.5, ...frozen }, [dev], [dev]);
    rows.push([name, ratesOf(runs), PTST.freezing[/** @type {keyof typeof FREEZING} */ (name)]]);
  }
  printTable('PTST, Table 3', ['frozen', 'P / R / F1', 'published'], rows);
}

/** The largest cells off the diagonal. The paper's figure has no numbers that its text repeats. @param {Systems} systems @param {string} test */
export async function confusionFigure(systems, test) {
  const runs = await systems.adapted({ name: 'ptst' }, [test], [test]);
  const cells = Object.entries(runs[0].scores[0].confusion)
    .flatMap(([gold, row]) => Object.entries(row).map(([predicted, count]) => ({ gold, predicted, count })))
    .filter(({ gold, predicted }) => gold !== predicted)
    .sort((first, second) => second.count - first.count);
  printTable(
    `PTST, Figure 3: P / R / F1 ${ratesOf(runs)}, published ${PTST.test}`,
    ['gold', 'predicted', 'count'],
    cells.slice(0, MOST_CONFUSIONS).map(({ gold, predicted, count }) => [gold, predicted, count]),
  );
}
