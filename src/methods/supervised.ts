// Fine-tuning on gold: all of `train`, and the last stage of a run that is given `labelled`.
import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import { OUTSIDE } from '../tasks/tagging/rules.js';
import { startStage } from '../progress.js';
import { points } from '../text/display.js';
import type { Document, LabelledSpan } from '../text/document.js';
import { Sweep } from '../text/ranges.js';
import { passesOf } from '../workspace/batches.js';
import { fit } from '../training/fit.js';
import { FITTED } from '../training/report.js';
import type { Fitted, Method, Run } from '../training/run.js';
import { FIT_DEFAULTS, type FitSettings, fitShape } from '../training/settings.js';
import { goldFit } from './gold-fit.js';
import { labelTerm, sourcePredictions } from './terms.js';

export const FINE_TUNING = { schedule: 'linear', warmup: 0.1, weightDecay: 0.01, clipNorm: 1 } as const;

/** Of the term that holds unmarked text, beside the gold's 1: a mark outweighs ten cases of the model's habit. */
const HOLDING_WEIGHT = 0.1;

const isPartial = ({ spans, complete }: Document) => spans !== undefined && complete === false;

/**
 * Marks alone are best fitted by a model that marks everything. So in a partly labelled row, the text that is
 * unmarked is held, lightly, to what the model finds there now. A bare encoder finds nothing.
 */
async function holdingTerm(run: Run) {
  const rows = run.source.spec.bare ? [] : await sourcePredictions(run);
  const found = new Map(rows.map(({ document, prediction }) => [document, prediction]));
  const term = await labelTerm(run, (document) => {
    const prediction = found.get(document) ?? { spans: [] };
    if (!isPartial(document) || !('spans' in prediction)) return undefined;
    const marked = document.spans ?? [];
    const sweep = new Sweep(marked);
    const unmarked = prediction.spans.filter((span) => sweep.touching(span).length === 0);
    return { spans: [...marked, ...unmarked] };
  });
  return { ...term, weight: HOLDING_WEIGHT };
}

const goldOf = ({ corpus }: Run) => [
  ...new Set(corpus.blocks.flatMap(({ parts }) => parts.map(({ document }) => document))),
];

async function goldTerms(run: Run) {
  const exact = new Set<LabelledSpan>();
  const term = await labelTerm(run, (document) => document, exact);
  const documents = goldOf(run);
  const spans = documents
    .flatMap((document) => document.spans ?? [])
    .filter(({ label }) => label !== OUTSIDE);
  const inexact = spans.filter((span) => !exact.has(span)).length;
  if (run.source.spec.task === 'tagging' && inexact > 0) {
    run.warn(
      `${inexact} of ${spans.length} gold spans cannot be tagged as they are. One that ends inside a unit was widened, ` +
        'one with a gap was split, and of two that overlap the longer was kept.',
    );
  }
  // Complete rows teach a bare encoder what is no entity, and do so better, if there are enough.
  const partial = documents.filter(isPartial).length;
  const holds = partial > (run.source.spec.bare ? 0.9 * documents.length : 0);
  return holds ? [term, await holdingTerm(run)] : [term];
}

/** How many times as long a second try is. */
const SECOND_TRY = 4;
/** Under this, a model has learned next to nothing. */
const DEAD = 0.1;

/** A run whose length was left to us is tried again, longer, if it has not fitted its gold. */
export async function fitGold(run: Run, settings: FitSettings): Promise<Fitted> {
  const terms = await goldTerms(run);
  async function attempt(own: FitSettings, advance = run.advance): Promise<Fitted> {
    const passes = passesOf({ ...own, sequences: run.sequences });
    const fitted = await fit({ ...run, advance }, own, { terms: () => terms });
    if (passes > 1) run.decide(`There is little gold, so each epoch went over it ${passes} times.`);
    const undone = fitted.keptEpoch === 0 && !run.source.spec.bare;
    return {
      ...fitted,
      diagnostics: { goldFit: undone ? undefined : await goldFit(run, goldOf(run), fitted) },
    };
  }
  const fitOf = ({ diagnostics }: Fitted) => diagnostics?.goldFit ?? 1;
  let fitted = await attempt(settings);
  const longer = { ...settings, fewestSteps: SECOND_TRY * settings.fewestSteps };
  const passes = passesOf({ ...longer, sequences: run.sequences });
  if (fitOf(fitted) < FITTED && passes > 1) {
    run.decide('That did not fit the gold, so training began again, for longer.');
    const { tokens } = run.corpus.select(settings.maxSentenceTokens);
    fitted = await attempt(longer, startStage(run.control, 'train', tokens * passes * settings.epochs));
  }
  if (fitOf(fitted) >= FITTED) return fitted;
  const measure = run.source.spec.task === 'tagging' ? 'F1' : 'agreement beyond chance';
  const more = run.stage === 'labelled' ? 'labelledEpochs or labelledLearningRate' : 'epochs or learningRate';
  const message = `The model has not fitted its own gold: its ${measure} there is ${points(fitOf(fitted))}. Check that the labels are consistent, or change ${more}.`;
  if (fitOf(fitted) < DEAD && settings.fewestSteps > 0) throw new AcclimateError('NOT_FITTED', message);
  run.warn(message);
  return fitted;
}

/** A run whose length the user gives is not made longer. The stage's own settings are `train`'s too. */
export function trainSettings(given: Partial<FitSettings>): Partial<FitSettings> {
  const { epochs = given.labelledEpochs ?? undefined, learningRate = given.labelledLearningRate } = given;
  return { ...(epochs !== undefined && { fewestSteps: 0 }), ...given, epochs, learningRate };
}

export const supervised: Method = {
  name: 'supervised',
  tasks: ['tagging', 'classification'],
  learnsFrom: 'gold',
  schema: z.strictObject(fitShape),
  defaults: {
    epochs: 5,
    learningRate: 1e-4,
    batchSize: 16,
    ...FIT_DEFAULTS,
    ...FINE_TUNING,
    fewestSteps: 300,
  },
  paper: {},
  ensemble: [{ seed: 0 }, { seed: 1 }, { seed: 2 }],
  shared: [],
  fit: fitGold,
};
