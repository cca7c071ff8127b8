// Fine-tuning on gold: all of `train`, and the last stage of a run that is given `labelled`.
import { z } from 'zod';
import { OUTSIDE } from '../pipeline/rules.js';
import type { Document, LabelledSpan } from '../text/document.js';
import { fit } from '../training/fit.js';
import type { Fitted, Method, Run } from '../training/run.js';
import { FIT_DEFAULTS, type FitSettings, fitShape } from '../training/settings.js';
import { labelTerm, sourcePredictions } from './targets.js';

export const FINE_TUNING = { schedule: 'linear', warmup: 0.1, weightDecay: 0.01, clipNorm: 1 } as const;

/** Of the term that holds unmarked text, beside the gold's 1: a mark outweighs ten cases of the model's habit. */
const HOLDING_WEIGHT = 0.1;

const isPartial = ({ spans, complete }: Document) => spans !== undefined && complete === false;

/**
 * Marks alone are best fitted by a model that marks everything. So in a partly labelled row, the text that is
 * unmarked is held, lightly, to what the model finds there now.
 */
async function holdingTerm(run: Run) {
  const found = new Map(
    (await sourcePredictions(run)).map(({ document, prediction }) => [document, prediction]),
  );
  const term = await labelTerm(run, (document) => {
    const prediction = found.get(document);
    if (!isPartial(document) || !prediction || !('spans' in prediction)) return undefined;
    const marked = document.spans ?? [];
    const unmarked = prediction.spans.filter(({ start, end }) =>
      marked.every((mark) => mark.end <= start || mark.start >= end),
    );
    return { spans: [...marked, ...unmarked] };
  });
  return { ...term, weight: HOLDING_WEIGHT };
}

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
  const holds = !run.source.checkpoint.bare && [...documents].some(isPartial);
  const terms = holds ? [term, await holdingTerm(run)] : [term];
  return fit(run, settings, { terms: () => terms });
}

export const supervised: Method = {
  name: 'supervised',
  tasks: ['tagging', 'classification'],
  learnsFrom: 'gold',
  schema: z.strictObject(fitShape),
  defaults: { epochs: 5, learningRate: 1e-4, batchSize: 16, ...FIT_DEFAULTS, ...FINE_TUNING },
  paper: {},
  ensemble: [{ seed: 0 }, { seed: 1 }, { seed: 2 }],
  shared: [],
  fit: fitGold,
};
