// BLCUFIGHT's Tables 2 and 3 (negation) and 4 to 6 (time).
import { join } from 'node:path';
import { root } from '../setup/run.js';
import { mean, points, printTable } from './figures.js';
import { BLCUFIGHT } from './published.js';
import { f1sOf, ratesOf, withoutRules } from './systems.js';

/**
 * @typedef {import('./systems.js').Systems} Systems
 * @typedef {import('./systems.js').Run} Run
 * @typedef {{ train: string, dev: string, test: string }} Sets
 */

const RULES = join(root, 'examples/time-rules.csv');
const PROTOTYPES = {
  'without the source loss': { sourceLoss: false, ensemble: false },
  'without the memory': { memory: false, ensemble: false },
  whole: { ensemble: false },
  ensemble: { ensemble: true },
};
const TEACHERS = {
  'mean teacher': { labels: 'none', ensemble: false },
  'soft labels': { meanTeacher: false, ensemble: false },
  both: { ensemble: false },
  ensemble: { ensemble: true },
};

/** @param {2 | 3 | 4 | 5} number @param {'P / R / F1' | 'F1 on dev / test'} column @param {Record<string, Run[]>} systems */
function print(number, column, systems) {
  const figures = column === 'P / R / F1' ? ratesOf : f1sOf;
  const published = BLCUFIGHT[`table${number}`];
  const rows = Object.entries(systems).map(([name, runs]) => [name, figures(runs), published[name] ?? '']);
  printTable(`BLCUFIGHT, Table ${number}`, ['system', column, 'published'], rows);
}

/**
 * @param {Record<string, object>} variants
 * @param {(settings: object) => Promise<Run[]>} run
 * @param {string} [prefix]
 */
async function runEach(variants, run, prefix = '') {
  /** @type {Record<string, Run[]>} */
  const systems = {};
  for (const [name, settings] of Object.entries(variants)) systems[prefix + name] = await run(settings);
  return systems;
}

/** @param {Systems} systems @param {Sets} sets */
export async function negationAblations(systems, { train, dev, test }) {
  print(2, 'P / R / F1', {
    source: await systems.source([test]),
    'fine-tuned': await systems.fineTuned(dev, test),
    ...(await runEach(PROTOTYPES, (own) =>
      systems.adapted({ name: 'prototypes', ...own }, [train, dev, test], [test]),
    )),
  });
}

/** @param {Systems} systems @param {Sets} sets */
export async function negationByData(systems, { train, dev, test }) {
  /** @type {(paths: string[]) => (own: object) => Promise<Run[]>} */
  const on = (paths) => (own) => systems.adapted({ name: 'prototypes', ...own }, paths, [dev, test]);
  print(3, 'F1 on dev / test', {
    ...(await runEach(PROTOTYPES, on([train]), 'train: ')),
    ...(await runEach(PROTOTYPES, on([train, dev]), 'train and dev: ')),
  });
}

/** Tables 4 and 6. @param {Systems} systems @param {Sets} sets */
export async function timeAblations(systems, { train, dev, test }) {
  const source = await systems.source([test]);
  const ruled = await runEach(TEACHERS, (own) =>
    systems.adapted({ name: 'teacher-student', ...own }, [train], [test], RULES),
  );
  print(4, 'P / R / F1', {
    source,
    'fine-tuned': await systems.fineTuned(dev, test),
    ...Object.fromEntries(Object.entries(ruled).map(([name, runs]) => [name, withoutRules(runs)])),
    'both, with rules': ruled.both,
    'ensemble, with rules': ruled.ensemble,
  });

  /** @type {(runs: Run[], label: string) => string} */
  const recallOf = (runs, label) => points(mean(runs.map(({ scores }) => scores[0].byLabel[label].recall)));
  const rows = Object.entries(source[0].scores[0].byLabel)
    .filter(([, { gold }]) => gold > 0)
    .sort(([, first], [, second]) => second.gold - first.gold)
    .map(([label, { gold }]) => [
      ...[label, gold, `${recallOf(source, label)} / ${recallOf(ruled.ensemble, label)}`],
      BLCUFIGHT.table6[label] ?? '',
    ]);
  printTable(
    'BLCUFIGHT, Table 6',
    ['type', 'gold', 'recall of the source / of the ensemble', 'published'],
    rows,
  );
}

/** @param {Systems} systems @param {Sets} sets */
export async function timeOnDev(systems, { dev, test }) {
  print(5, 'F1 on dev / test', {
    source: await systems.source([dev, test]),
    ...(await runEach(TEACHERS, (own) =>
      systems.adapted({ name: 'teacher-student', ...own }, [dev], [dev, test]),
    )),
  });
}
