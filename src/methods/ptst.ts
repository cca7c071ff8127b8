// PTST (Kurniawan et al. 2021), section 3.2. The source model gives each sentence a chart of its likely tag
// sequences, and the model learns to put its probability inside the chart:
//   loss = −log Σ_{y in the chart} P(y | x)
import { z } from 'zod';
import { fit } from '../training/fit.js';
import type { Method } from '../training/run.js';
import { FIT_DEFAULTS, type FitSettings, fitShape, share } from '../training/settings.js';
import { buildCharts, goldShare } from './charts.js';

export interface PtstSettings extends FitSettings {
  /** τ, which divides the emission scores. A higher one gives wider charts. */
  temperature: number;
  /** σ: at each position, tag pairs join the chart until their probabilities add up to more than this. */
  threshold: number;
}

export const ptst: Method<PtstSettings> = {
  name: 'ptst',
  tasks: ['tagging'],
  schema: z.strictObject({ temperature: z.number().min(1e-3).max(1e3), threshold: share, ...fitShape }),
  defaults: {
    temperature: 2.56,
    threshold: 0.95,
    epochs: 5,
    learningRate: 9e-6,
    batchSize: 50,
    ...FIT_DEFAULTS,
  },
  paper: { maxSentenceTokens: 30, cacheFrozen: false, earlyStopping: false, guard: false },
  ensemble: [{ seed: 0 }, { seed: 1 }, { seed: 2 }],
  shared: ['temperature'],

  async fit(run, settings) {
    const { charts, report } = await buildCharts(
      run,
      run.corpus,
      await run.sourceOutputs(),
      settings,
      run.stage.sequences,
    );
    const fitted = await fit(run, settings, {
      temperature: settings.temperature,
      terms: () => [{ charts, weight: 1 }],
    });
    return { ...fitted, diagnostics: { charts: report } };
  },

  async diagnose(run, settings, { charts }, gold) {
    return {
      charts: charts && {
        ...charts,
        goldShare: await goldShare(run, gold, settings, settings.maxSentenceTokens),
      },
    };
  },
};
