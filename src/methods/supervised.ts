// Fine-tuning on gold: all of `train`, and the last stage of a run that is given `labelled`.
import { z } from 'zod';
import { OUTSIDE } from '../pipeline/rules.js';
import type { LabelledSpan } from '../text/document.js';
import { fit } from '../training/fit.js';
import type { Fitted, Method, Run } from '../training/run.js';
import { FIT_DEFAULTS, type FitSettings, fitShape } from '../training/settings.js';
import { labelTerm } from './targets.js';

export const FINE_TUNING = { schedule: 'linear', warmup: 0.1, weightDecay: 0.01, clipNorm: 1 } as const;

export async function fitGold(run: Run, settings: FitSettings): Promise<Fitted> {
  const exact = new Set<LabelledSpan>();
  const term = await labelTerm(run, (document) => document, exact);
  const documents = new Set(run.corpus.blocks.flatMap(({ parts }) => parts.map(({ document }) => document)));
  const spans = [...documents]
    .flatMap((document) => document.spans ?? [])
    .filter(({ label }) => label !== OUTSIDE);
  const inexact = spans.filter((span) => !exact.has(span)).length;
  if (run.source.checkpoint.task === 'tagging' && inexact > 0) {
    run.warn(
      `${inexact} of ${spans.length} gold spans cannot be tagged as they are. One that ends inside a unit was widened, ` +
        'one with a gap was split, and of two that overlap the longer was kept.',
    );
  }
  return fit(run, settings, { terms: () => [term] });
}

export const supervised: Method = {
  name: 'supervised',
  tasks: ['tagging', 'classification'],
  learnsFrom: 'gold',
  schema: z.strictObject(fitShape),
  defaults: { epochs: 5, learningRate: 5e-5, batchSize: 16, ...FIT_DEFAULTS, ...FINE_TUNING },
  paper: {},
  ensemble: [{ seed: 0 }, { seed: 1 }, { seed: 2 }],
  shared: [],
  fit: fitGold,
};
