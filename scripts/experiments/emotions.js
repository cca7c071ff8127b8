// Several labels for one text: `train` beside transformers, on GoEmotions' dev set in Ekman's seven classes.
//   node scripts/experiments/emotions.js FOLDER [ENCODER] [ROWS] [SEEDS]
// FOLDER has dev.tsv (text, class numbers, id) and labels.txt. The first ROWS train, and the last 2,500 are dev and test.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { evaluate, train } from '../../dist/index.js';
import { points } from '../../dist/text/display.js';
import { askPython } from '../bench/python.js';

const [data, model = 'sentence-transformers/all-MiniLM-L6-v2', count = '2900', seeds = '3'] =
  process.argv.slice(2);
const linesOf = (/** @type {string} */ name) => readFileSync(join(data, name), 'utf8').trim().split(/\r?\n/);
const names = linesOf('labels.txt');
const rows = linesOf('dev.tsv').map((line) => {
  const [text, classes] = line.split('\t');
  return { text, labels: classes.split(',').map((number) => names[Number(number)]) };
});
const [gold, dev, test] = [rows.slice(0, Number(count)), rows.slice(-2500, -2000), rows.slice(-2000)];

/** @type {(name: string, trained: string | import('../../dist/index.js').Model, seconds: number) => Promise<void>} */
async function show(name, trained, seconds) {
  const { f1, macro } = await evaluate({ model: trained, data: test });
  console.log(
    `${name}: micro F1 ${points(f1)}, macro F1 ${points(macro?.f1 ?? NaN)}, ${seconds.toFixed(0)} s of training`,
  );
}

for (let seed = 0; seed < Number(seeds); seed++) {
  for (const held of [undefined, dev]) {
    const result = await train({ model, data: gold, dev: held, seed, task: 'multi-label' });
    await show(held ? 'acclimate, with dev' : 'acclimate', result.model, result.report.seconds.train);
    await result.model.dispose();
  }
  const folder = mkdtempSync(join(tmpdir(), 'acclimate-emotions-'));
  const { seconds } = askPython(['scripts/experiments/multi_label.py'], {
    model,
    names,
    train: gold,
    seed,
    folder,
  });
  await show('transformers', folder, seconds).finally(() => rmSync(folder, { recursive: true }));
}
