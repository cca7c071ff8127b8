// One source model, and the stored scores of the systems that are made from it.
import { adapt, evaluate, load, train } from '../../dist/index.js';
import { spread } from './figures.js';
import { seedsOf } from './options.js';
import { stored } from './store.js';

/**
 * @typedef {import('../../dist/index.js').Evaluation} Evaluation
 * @typedef {{ scores: Evaluation[], charts?: import('../../dist/index.js').Report['charts'] }} Run
 * @typedef {import('./options.js').Shared & { set: Record<string, Record<string, unknown>> }} Options
 */

/** Precision / recall / F1 on a run's first gold set. @param {Run[]} runs */
export const ratesOf = (runs) =>
  /** @type {const} */ (['precision', 'recall', 'f1'])
    .map((rate) => spread(runs.map(({ scores }) => scores[0][rate])))
    .join(' / ');

/** F1 on each gold set. @param {Run[]} runs */
export const f1sOf = (runs) =>
  runs[0].scores.map((_, set) => spread(runs.map(({ scores }) => scores[set].f1))).join(' / ');

/** @type {(runs: Run[]) => Run[]} */
export const withoutRules = (runs) =>
  runs.map(({ scores }) => ({ scores: scores.map((score) => score.withoutRules ?? score) }));

export class Systems {
  /** @param {string} name a hub name or a folder @param {Options} options */
  constructor(name, options) {
    this.name = name;
    this.options = options;
  }

  /** @param {unknown[]} key @param {number[]} seeds @param {(source: import('../../dist/index.js').Model, seed: number) => Promise<Run>} work */
  async #runs(key, seeds, work) {
    const { store, precision, threads } = this.options;
    const runs = [];
    for (const seed of seeds) {
      const run = async () => {
        console.error(JSON.stringify([...key, { seed }]));
        const source = await load(this.name, { precision, threads });
        return work(source, seed).finally(() => source.dispose());
      };
      runs.push(await stored(store, [this.name, precision, seed, ...key], run));
    }
    return runs;
  }

  /** With the shared task's decoder, as in the papers. @param {string[]} golds */
  source(golds) {
    return this.#runs(['source', golds], [0], async (model) => {
      const scores = [];
      for (const data of golds) scores.push(await evaluate({ model, data, decoder: 'argmax' }));
      return { scores };
    });
  }

  /** The task's other baseline. @param {string} data @param {string} test */
  fineTuned(data, test) {
    const settings = { trainingPrecision: this.options.precision, ...this.options.set.train };
    return this.#runs(['train', data, test, settings], seedsOf(this.options), async (source, seed) => {
      const { model } = await train({ model: source, data, seed, addLabels: true, ...settings });
      return { scores: [await evaluate({ model, data: test }).finally(() => model.dispose())] };
    });
  }

  /**
   * A paper's preset, then the command's `--set`, then what the table varies.
   * @param {{ name: 'ptst' | 'teacher-student' | 'prototypes', [setting: string]: unknown }} varied
   * @param {string[]} paths of the text to adapt to
   * @param {string[]} golds
   * @param {string} [rules]
   */
  adapted(varied, paths, golds, rules) {
    const { set, precision: trainingPrecision } = this.options;
    const method = {
      preset: /** @type {const} */ ('paper'),
      trainingPrecision,
      ...set[varied.name],
      ...varied,
    };
    return this.#runs([method, paths, golds, Boolean(rules)], seedsOf(this.options), async (source, seed) => {
      // Only a test set gives the share of gold paths in the charts.
      const test = method.name === 'ptst' ? golds[0] : undefined;
      const { model, report } = await adapt({ model: source, data: { paths }, method, test, rules, seed });
      const scores = report.test ? [report.test.adapted] : [];
      for (const data of golds.slice(scores.length)) scores.push(await evaluate({ model, data }));
      await model.dispose();
      return { scores, charts: report.charts };
    });
  }
}
