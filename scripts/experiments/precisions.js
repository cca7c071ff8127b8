// The source models' F1 on each whole corpus, at each precision of prediction.
import { Command } from 'commander';
import { evaluate } from '../../dist/index.js';
import { points, printTable, signed } from './figures.js';
import { shiftsIn, SIX_SHIFTS } from './shifts.js';

const { data, models, precisions } = new Command('node scripts/experiments/precisions.js')
  .requiredOption('--data <folder>', 'the corpora, laid out as in shifts.js')
  .requiredOption('--models <folder>', 'holds the time and negation models')
  .option('--precisions <name...>', 'to compare with fp32', ['bf16', 'int8'])
  .parse()
  .opts();

const rows = [];
for (const name of SIX_SHIFTS) {
  const { model, gold, scoring } = shiftsIn({ data, models })[name];
  const f1s = [];
  for (const precision of ['fp32', ...precisions])
    f1s.push((await evaluate({ model, data: gold, precision, ...scoring })).f1);
  const [full, ...others] = f1s;
  rows.push([name, points(full), ...others.map((f1) => signed(f1 - full))]);
  console.error(rows.at(-1)?.join(' '));
}
printTable('F1 by precision', ['corpus', 'fp32', ...precisions], rows);
