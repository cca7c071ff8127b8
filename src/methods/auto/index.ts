// The default method. The source labels a sample of the text, other views of the same text and any hints correct
// those labels, and the model is fitted to the result. Where nothing is corrected, the source is left as it is.
import { z } from 'zod';
import { type Predicted, TASK_NAMES, type TaskName } from '../../text/document.js';
import type { Method, Run } from '../../training/run.js';
import { FIT_DEFAULTS, fitShape } from '../../training/settings.js';
import { applyHints, fitCorrected, type Corrected, uncorrected } from '../corrections.js';
import { CORRECTING } from '../stages.js';
import { sourcePredictions } from '../terms.js';
import { classifierCorrections } from './classifier.js';
import { taggerCorrections } from './tagger.js';

export const SAMPLE_TOKENS = 30_000;

/** The tasks for which some other view of the text is known to correct the source. */
const CORRECTIONS: Partial<Record<TaskName, typeof taggerCorrections>> = {
  tagging: taggerCorrections,
  classification: classifierCorrections,
};

function noCorrections({ decide, source }: Run, rows: Predicted[]): Corrected {
  decide(`No label-free signal is known to help a ${source.task.words.model} reliably.`);
  return uncorrected(rows);
}

export const auto: Method = {
  name: 'auto',
  tasks: TASK_NAMES,
  learnsFrom: 'text',
  schema: z.strictObject(fitShape),
  defaults: {
    ...FIT_DEFAULTS,
    ...CORRECTING,
    sampleTokens: SAMPLE_TOKENS,
    shortcuts: true,
    learningRate: 8e-5,
    // With fewer, a small sample's corrections only tilt the model towards their class.
    fewestSteps: 30,
    // Of the labelled stage.
    dropout: true,
    headRate: 10,
    labelledLearningRate: 1e-4,
  },
  paper: {},
  ensemble: [{ seed: 0 }, { seed: 1 }, { seed: 2 }],
  shared: [],
  // A few corrections need only the top quarter of the layers.
  depth: ({ shortcuts, frozenLayers, freezeEmbeddings }, layers) =>
    shortcuts && freezeEmbeddings && frozenLayers === 'half' ? 1 + layers - Math.ceil(layers / 4) : undefined,

  async fit(run, settings) {
    const rows = await sourcePredictions(run);
    const corrected = await (CORRECTIONS[run.source.task.name] ?? noCorrections)(
      run,
      rows,
      settings.shortcuts,
    );
    const hints = run.workspace.hints && applyHints(run, run.workspace.hints, rows, corrected).counts;
    if (hints) run.decide(`${hints.matched} hints, in ${hints.matches} places, overruled the source.`);
    const fitted = await fitCorrected(run, { ...settings, dropout: false, headRate: 1 }, rows, corrected);
    if (fitted.epochs.length === 0)
      run.decide("There was nothing to correct, so the source's weights were kept.");
    return { ...fitted, diagnostics: hints && { hints } };
  },
};
