// Hints and a few labels serve every method, as stages after it. So gold beats a hint, and a hint the source.
import { withWeights } from '../model/state.js';
import { laterStage } from '../progress.js';
import type { Fitted, Method, Run, Stage } from '../training/run.js';
import type { FitSettings } from '../training/settings.js';
import { applyHints, fitLesson, lessonOf } from './corrections.js';
import { FINE_TUNING, fitGold } from './supervised.js';
import { sourcePredictions } from './terms.js';

/**
 * Most sentences already obey their corrected labels. Without dropout, their loss is too small to need a backward pass.
 * These are part of every named method, and so stay the same between releases. Change auto's in its own defaults.
 */
export const CORRECTING = {
  epochs: 3,
  learningRate: 3e-5,
  batchSize: 16,
  ...FINE_TUNING,
  dropout: false,
  negligibleLoss: 0.05,
  patience: 3,
  fewestSteps: 0,
} as const;

/** A few labels need about this many steps, and many labels at least a few epochs. */
const LABELLED = { batchSize: 8, steps: 120, fewestEpochs: 3, mostEpochs: 20 };

/** A run that starts from where an earlier stage ended. */
function nextRun(
  run: Run,
  earlier: Fitted,
  name: Stage['name'],
  settings: FitSettings,
  corpus = run.corpus,
): Run {
  const { sequences, tokens } = corpus.select(name === 'hints' ? settings.maxSentenceTokens : null);
  const advance = laterStage(run.workspace.control, 'train', tokens * settings.epochs);
  let outputs = corpus === run.corpus ? earlier.outputs : undefined;
  return {
    ...run,
    corpus,
    source: withWeights(run.source, earlier.model, earlier.temperature),
    stage: { ...run.stage, name, sequences, advance, guard: undefined },
    sourceOutputs: async () =>
      (outputs ??= await corpus.encode(run.scope, earlier.model, run.stage.precision)),
  };
}

function joined(earlier: Fitted, later: Fitted): Fitted {
  return {
    ...later,
    epochs: [...earlier.epochs, ...later.epochs],
    keptEpoch: later.keptEpoch === 0 ? earlier.keptEpoch : earlier.epochs.length + later.keptEpoch,
    lossSeconds: earlier.lossSeconds + later.lossSeconds,
    diagnostics: { ...earlier.diagnostics, ...later.diagnostics },
  };
}

async function thenHints(first: Run, given: FitSettings, earlier: Fitted): Promise<Fitted> {
  const listed = first.workspace.hints;
  if (!listed || earlier.diagnostics?.hints) return earlier;
  const settings = { ...given, ...CORRECTING };
  const run = nextRun(first, earlier, 'hints', settings);
  const rows = await sourcePredictions(run);
  const lesson = lessonOf(rows);
  const hints = applyHints(run, listed, rows, lesson);
  return joined(earlier, { ...(await fitLesson(run, settings, rows, lesson)), diagnostics: { hints } });
}

async function thenLabelled(first: Run, given: FitSettings, earlier: Fitted): Promise<Fitted> {
  const { labelled } = first.workspace;
  if (!labelled) return earlier;
  const { batchSize, steps, fewestEpochs, mostEpochs } = LABELLED;
  const enough = Math.round(steps / Math.ceil(labelled.size.sentences / batchSize));
  const epochs = given.labelledEpochs ?? Math.min(mostEpochs, Math.max(fewestEpochs, enough));
  const settings = {
    ...given,
    ...FINE_TUNING,
    epochs,
    batchSize,
    learningRate: given.labelledLearningRate,
    patience: epochs,
    fewestSteps: 0,
  };
  first.decide(`Then trained on the ${labelled.size.sentences} labelled sentences, for ${epochs} epochs.`);
  const run = nextRun(first, earlier, 'labelled', settings, labelled);
  await labelled.share([{ ...settings, sequences: run.stage.sequences, seed: run.seed }]);
  const later = await fitGold(run, settings);
  return joined(earlier, { ...later, outputs: undefined });
}

/** A method that was undone gives back the source as it was, without the method's temperature. */
async function fitMethod(method: Method, run: Run, settings: FitSettings): Promise<Fitted> {
  const fitted = await method.fit(run, settings);
  return fitted.keptEpoch === 0 ? { ...fitted, temperature: run.source.network.temperature } : fitted;
}

export function withStages(method: Method): Method {
  return {
    ...method,
    fit: async (run, settings) =>
      thenLabelled(run, settings, await thenHints(run, settings, await fitMethod(method, run, settings))),
  };
}
