// A stage that starts from where an earlier one ended.
import { weightsOf, withWeights } from '../model/state.js';
import { laterStage } from '../progress.js';
import type { Document } from '../text/document.js';
import type { Fitted, Run, Stage } from '../training/run.js';
import type { FitSettings } from '../training/settings.js';
import { passesOf } from '../workspace/batches.js';
import type { Corpus, Outputs } from '../workspace/corpus.js';

export const FINE_TUNING = { schedule: 'linear', warmup: 0.1, weightDecay: 0.01, clipNorm: 1 } as const;

/** A rate that the user has chosen is the head's too. */
export const evenRate = (given: unknown) => (given === undefined ? {} : { headRate: 1 });

export function nextRun(
  run: Run,
  earlier: Fitted,
  name: Stage['name'],
  settings: FitSettings,
  corpus = run.corpus,
): Run {
  const { sequences, tokens } = corpus.select(corpus === run.corpus ? settings.maxSentenceTokens : null);
  const advance = laterStage(run.workspace.control, 'train', tokens * settings.epochs);
  let outputs = corpus === run.corpus ? earlier.outputs : undefined;
  return {
    ...run,
    corpus,
    source: withWeights(run.source, earlier.model, earlier.temperature),
    stage: { ...run.stage, name, sequences, advance, guard: undefined },
    sourceOutputs: async () =>
      (outputs ??= await (corpus === run.corpus && earlier.keptEpoch === 0
        ? run.sourceOutputs()
        : corpus.encode(run.scope, earlier.model, run.stage.precision))),
  };
}

export function joined(earlier: Fitted, later: Fitted): Fitted {
  return {
    ...later,
    epochs: [...earlier.epochs, ...later.epochs],
    keptEpoch: later.keptEpoch === 0 ? earlier.keptEpoch : earlier.epochs.length + later.keptEpoch,
    lossSeconds: earlier.lossSeconds + later.lossSeconds,
    diagnostics: { ...earlier.diagnostics, ...later.diagnostics },
  };
}

/** Few labels need about so many steps, and many labels at least a few epochs. */
export interface Length {
  steps: number;
  fewestEpochs: number;
  mostEpochs: number;
}

const BATCH_SIZE = 8;

/** The run and the settings for a stage that trains on the labels of a corpus of its own. */
export async function stageOn(
  first: Run,
  given: FitSettings,
  earlier: Fitted,
  { name, corpus, length }: { name: Stage['name']; corpus: Corpus; length: Length },
): Promise<[Run, FitSettings]> {
  const enough = Math.round(length.steps / Math.ceil(corpus.size.sentences / BATCH_SIZE));
  const epochs = given.labelledEpochs ?? Math.min(length.mostEpochs, Math.max(length.fewestEpochs, enough));
  const settings = {
    ...given,
    ...FINE_TUNING,
    epochs,
    batchSize: BATCH_SIZE,
    learningRate: given.labelledLearningRate,
    patience: epochs,
    fewestSteps: 0,
  };
  const run = nextRun(first, earlier, name, settings, corpus);
  await corpus.share([{ ...settings, sequences: run.stage.sequences, seed: run.seed }]);
  return [run, settings];
}

/** The same stage, on other labels or more of them. */
export async function onDocuments(run: Run, settings: FitSettings, documents: Document[]): Promise<Run> {
  const { scope, source, stage, workspace } = run;
  const corpus = await workspace.read(scope, documents);
  const { sequences, tokens } = corpus.select(stage.name === 'method' ? settings.maxSentenceTokens : null);
  const schedule = { ...settings, sequences, seed: run.seed };
  await corpus.share([schedule]);
  const advance = laterStage(workspace.control, 'train', tokens * settings.epochs * passesOf(schedule));
  let outputs: Outputs | undefined;
  return {
    ...run,
    corpus,
    stage: { ...stage, sequences, advance },
    sourceOutputs: async () => (outputs ??= await corpus.encode(scope, weightsOf(source), stage.precision)),
  };
}
