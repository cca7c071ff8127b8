// Fine-tuning on gold: all of `train`, and the last stage of a run that is given `labelled`.
import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import { withWeights } from '../model/state.js';
import { documentsIn } from '../pipeline/blocks.js';
import { startStage } from '../progress.js';
import { points } from '../text/display.js';
import { type Document, TASK_NAMES } from '../text/document.js';
import { fit } from '../training/fit.js';
import { predictIn } from '../training/passes.js';
import { FITTED } from '../training/report.js';
import type { Fitted, Method, Run } from '../training/run.js';
import { FIT_DEFAULTS, type FitSettings, fitShape } from '../training/settings.js';
import { crossValidate } from '../training/validation/cross-validate.js';
import { passesOf } from '../workspace/batches.js';
import { sampleDocuments } from '../workspace/sample.js';
import { unchanged } from './corrections.js';
import { evenRate, FINE_TUNING, onDocuments } from './later-stage.js';
import { withOldLabels } from './old-labels.js';
import { labelTerm, sourcePredictions, termContext } from './terms.js';

/** Of the term that holds unmarked text, beside the gold's 1: a mark outweighs ten cases of the model's habit. */
const HOLDING_WEIGHT = 0.1;

const isPartial = ({ spans, labels, complete }: Document) =>
  (spans ?? labels) !== undefined && complete === false;

/**
 * Marks alone are best fitted by a model that marks everything. So in a partly labelled row, what is
 * unmarked is held, lightly, to what the model finds there now. A bare encoder finds nothing.
 */
async function holdingTerm(run: Run) {
  const rows = run.source.spec.bare ? [] : await sourcePredictions(run);
  const found = new Map(rows.map(({ document, prediction }) => [document, prediction]));
  const term = await labelTerm(run, (document) => {
    const { spans, labels } = document;
    return isPartial(document)
      ? run.source.task.filled({ spans, labels }, found.get(document) ?? {})
      : undefined;
  });
  return { ...term, weight: HOLDING_WEIGHT };
}

export async function goldTerms(run: Run) {
  const { source, corpus, warn } = run;
  const term = await source.task.term({ ...termContext(run, corpus), warn }, corpus.blocks);
  const documents = documentsIn(corpus.blocks);
  // Complete rows teach a bare encoder what is no entity, and do so better, if there are enough.
  const partial = documents.filter(isPartial).length;
  const holds = partial > (run.source.spec.bare ? 0.9 * documents.length : 0);
  return holds ? [term, await holdingTerm(run)] : [term];
}

const FIT_SAMPLE = { tokens: 6000, seed: 0, mostSentenceTokens: null };

/** A model that has not learned the gold that it was trained on is of no use, whatever its loss. */
async function goldFit(run: Run, { model, temperature }: Fitted) {
  const { source, corpus } = run;
  const { documents } = await sampleDocuments(documentsIn(corpus.blocks), source.reader, FIT_SAMPLE);
  return source.task.fitOn(await predictIn(run, withWeights(source, model, temperature), documents));
}

/** How many times as long a second try is. */
const SECOND_TRY = 4;
/** Under this, a model has learned next to nothing. */
const DEAD = 0.1;

/** A run whose length was left to us is tried again, longer, if it has not fitted its gold. `mixed` adds other rows to that. */
export async function fitGold(
  given: Run,
  chosen: FitSettings,
  mixed = (gold: Document[]) => gold,
): Promise<Fitted> {
  const gold = documentsIn(given.corpus.blocks);
  if ((await crossValidate(given, chosen, gold, goldTerms))?.harmful) return unchanged(given);
  const filled = chosen.relabel ? await withOldLabels(given, gold) : gold;
  const all = mixed(filled);
  // A mixture gets about twice the steps.
  const epochs =
    all === filled
      ? chosen.epochs
      : Math.min(chosen.epochs, Math.max(2, Math.round((2 * chosen.epochs * gold.length) / all.length)));
  const settings = { ...chosen, epochs };
  const run = all === gold ? given : await onDocuments(given, settings, all);
  const terms = await goldTerms(run);
  async function attempt(own: FitSettings, advance = run.stage.advance): Promise<Fitted> {
    const passes = passesOf({ ...own, sequences: run.stage.sequences });
    const fitted = await fit({ ...run, stage: { ...run.stage, advance } }, own, { terms: () => terms });
    if (passes > 1) run.decide(`There is little gold, so each epoch went over it ${passes} times.`);
    const undone = fitted.keptEpoch === 0 && !run.source.spec.bare;
    return {
      ...fitted,
      diagnostics: { goldFit: undone ? undefined : await goldFit(run, fitted) },
    };
  }
  const fitOf = ({ diagnostics }: Fitted) => diagnostics?.goldFit ?? 1;
  let fitted = await attempt(settings);
  const longer = { ...settings, fewestSteps: SECOND_TRY * settings.fewestSteps };
  const passes = passesOf({ ...longer, sequences: run.stage.sequences });
  if (fitOf(fitted) < FITTED && passes > 1) {
    run.decide('That did not fit the gold, so training began again, for longer.');
    const { tokens } = run.corpus.select(settings.maxSentenceTokens);
    fitted = await attempt(
      longer,
      startStage(run.workspace.control, 'train', tokens * passes * settings.epochs),
    );
  }
  if (fitOf(fitted) >= FITTED) return fitted;
  const more =
    run.stage.name === 'labelled' ? 'labelledEpochs or labelledLearningRate' : 'epochs or learningRate';
  const message = `The model has not fitted its own gold: its ${run.source.task.words.fit} there is ${points(fitOf(fitted))}. Check that the labels are consistent, or change ${more}.`;
  if (fitOf(fitted) < DEAD && settings.fewestSteps > 0) throw new AcclimateError('NOT_FITTED', message);
  run.warn(message);
  return fitted;
}

/** A length or a rate that the user gives holds as it is. The stage's own settings are `train`'s too. */
export function trainSettings(given: Partial<FitSettings>): Partial<FitSettings> {
  const { epochs = given.labelledEpochs ?? undefined, learningRate = given.labelledLearningRate } = given;
  const implied = { ...(epochs !== undefined && { fewestSteps: 0 }), ...evenRate(learningRate) };
  return { ...implied, ...given, epochs, learningRate };
}

export const supervised: Method = {
  name: 'supervised',
  tasks: TASK_NAMES,
  learnsFrom: 'gold',
  schema: z.strictObject(fitShape),
  defaults: {
    epochs: 5,
    learningRate: 1e-4,
    batchSize: 16,
    ...FIT_DEFAULTS,
    ...FINE_TUNING,
    headRate: 10,
    fewestSteps: 300,
  },
  paper: {},
  ensemble: [{ seed: 0 }, { seed: 1 }, { seed: 2 }],
  shared: [],
  fit: fitGold,
};
