// The default method. The source labels a sample of the text, other views of the same text and any hints correct
// those labels, and the model is fitted to the result. Where nothing is corrected, the source is left as it is.
import { z } from 'zod';
import type { Method } from '../../training/run.js';
import { FIT_DEFAULTS, type FitSettings, fitShape } from '../../training/settings.js';
import { applyHints, fitLesson } from '../corrections.js';
import { CORRECTING } from '../stages.js';
import { sourcePredictions } from '../terms.js';
import { classifierLesson } from './classifier.js';
import { taggerLesson } from './tagger.js';

export const SAMPLE_TOKENS = 30_000;

export const auto: Method = {
  name: 'auto',
  tasks: ['tagging', 'classification'],
  learnsFrom: 'text',
  schema: z.strictObject(fitShape),
  defaults: {
    ...FIT_DEFAULTS,
    ...CORRECTING,
    sampleTokens: SAMPLE_TOKENS,
    // Of the labelled stage.
    dropout: true,
    labelledLearningRate: 1e-4,
  },
  paper: {},
  ensemble: [{ seed: 0 }, { seed: 1 }, { seed: 2 }],
  shared: [],

  async fit(run, settings) {
    const rows = await sourcePredictions(run);
    const lesson = await (run.source.spec.task === 'tagging' ? taggerLesson : classifierLesson)(run, rows);
    const hints = run.hints && applyHints(run, run.hints, rows, lesson);
    if (hints) run.decide(`${hints.matched} hints, in ${hints.matches} places, overruled the source.`);
    const fitted = await fitLesson(run, { ...settings, dropout: false }, rows, lesson);
    if (fitted.epochs.length === 0)
      run.decide("There was nothing to correct, so the source's weights were kept.");
    return { ...fitted, diagnostics: hints && { hints } };
  },
};
