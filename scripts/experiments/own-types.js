// With CrossNER's AI labels: what plain transformers scores, and what adding one of its types costs the source's own.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument } from 'commander';
import { adapt, evaluate, load } from '../../dist/index.js';
import { askPython } from '../bench/python.js';
import { points } from './figures.js';
import { experimentCommand } from './options.js';
import { goldOf, sampleOf, shiftsIn } from './shifts.js';

const ADDED = 'algorithm';

const program = experimentCommand('own-types', 1)
  .addArgument(new Argument('<experiment>').choices(['peer', 'added']))
  .requiredOption('--data <folder>', 'the corpora, laid out as in shifts.js')
  .parse();
const { data, threads = 1, precision } = program.opts();
const { ai, wikipedia } = shiftsIn({ data, models: '' });
const gold = (await goldOf({ gold: ai.split?.labels ?? '' })).map(({ text, spans = [] }) => ({
  text,
  spans,
}));

if (program.args[0] === 'peer') {
  const folder = mkdtempSync(join(tmpdir(), 'acclimate-peer-'));
  try {
    askPython(['scripts/experiments/tagger.py'], {
      model: ai.model,
      train: gold,
      folder,
      threads,
      precision,
    });
    const { f1 } = await evaluate({
      model: folder,
      data: ai.gold,
      threads,
      precision,
      units: 'words',
      scheme: 'bio',
    });
    console.log(`transformers: ${points(f1)}`);
  } finally {
    rmSync(folder, { recursive: true });
  }
} else {
  const source = await load(ai.model, { threads, precision });
  /** @type {<Row extends { spans?: { label: string }[] }>(rows: Row[]) => Row[]} */
  const onlyAdded = (rows) =>
    rows.map((row) => ({ ...row, spans: row.spans?.filter(({ label }) => label === ADDED) }));
  const method = { name: /** @type {const} */ ('auto'), folds: 0, trainingPrecision: precision };
  const labelSet = [...source.labels, ADDED];
  const { model } = await adapt({ model: source, data: gold, labelled: onlyAdded(gold), labelSet, method });
  const old = { data: await sampleOf(source, await goldOf(wikipedia), 16_000, 0), ignore: ['MISC', ADDED] };
  const [before, after] = [await evaluate({ model: source, ...old }), await evaluate({ model, ...old })];
  const added = await evaluate({ model, data: onlyAdded(await goldOf(ai)), ignore: [...source.labels] });
  console.log(
    `old types, on Wikipedia: ${points(before.f1)} to ${points(after.f1)}; ${ADDED}: ${points(added.f1)}`,
  );
  await Promise.all([source.dispose(), model.dispose()]);
}
