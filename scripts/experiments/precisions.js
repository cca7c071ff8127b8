// The source models' F1 on each whole corpus, at each precision of prediction.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { parseNumber } from '../../dist/cli/flags.js';
import { evaluate, exportOnnx } from '../../dist/index.js';
import { points, printTable, signed } from './figures.js';
import { shiftsIn, SIX_SHIFTS } from './shifts.js';

const OTHERS = ['bf16', 'int8', 'onnx-int8'];

const { data, models, precisions, threads } = new Command('node scripts/experiments/precisions.js')
  .requiredOption('--data <folder>', 'the corpora, laid out as in shifts.js')
  .requiredOption('--models <folder>', 'holds the time and negation models')
  .addOption(new Option('--precisions <name...>', 'to compare with fp32').choices(OTHERS).default(OTHERS))
  .option('--threads <count>', 'by default, one for each core', parseNumber)
  .parse()
  .opts();

/** @param {import('./shifts.js').Shift} shift @param {import('../../dist/index.js').Precision | 'onnx-int8'} precision */
async function f1At({ model, gold, scoring }, precision) {
  const scored = { data: gold, threads, ...scoring };
  if (precision !== 'onnx-int8') return (await evaluate({ model, precision, ...scored })).f1;
  const scratch = mkdtempSync(join(tmpdir(), 'acclimate-export-'));
  try {
    const output = join(scratch, 'model');
    await exportOnnx({ model, output, int8: true });
    return (await evaluate({ model: output, ...scored })).f1;
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

const rows = [];
for (const name of SIX_SHIFTS) {
  const f1s = [];
  for (const precision of ['fp32', ...precisions])
    f1s.push(await f1At(shiftsIn({ data, models })[name], precision));
  const [full, ...others] = f1s;
  rows.push([name, points(full), ...others.map((f1) => signed(f1 - full))]);
  console.error(rows.at(-1)?.join(' '));
}
printTable('F1 by precision', ['corpus', 'fp32', ...precisions], rows);
