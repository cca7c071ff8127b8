// Passes that only count or choose. They run in the stage's precision, and a resumed run does not repeat a long one.
import { predictAll, type PredictingOptions } from '../model/predict.js';
import { type ModelState, withPrecision } from '../model/state.js';
import { sum } from '../numbers.js';
import type { Document, Predicted, Prediction } from '../text/document.js';
import { hashDocuments } from './hash.js';
import type { Run } from './run.js';

export function predictIn(
  { workspace, corpus, stage }: Run,
  state: ModelState,
  documents: Document[],
  progress: Pick<PredictingOptions, 'onProgress' | 'total'> = {},
): Promise<Predicted[]> {
  const options = { ...progress, signal: workspace.control.signal, team: corpus.resources.team };
  return predictAll(withPrecision(state, stage.precision), documents, options);
}

/** A checkpoint holds none of the user's text. */
export const withoutText = (prediction: Prediction): Prediction => ({
  ...prediction,
  id: 0,
  ...('spans' in prediction && { spans: prediction.spans.map((span) => ({ ...span, text: '' })) }),
});

/** Of the model that the user gave. Their spans have no `text`. */
export async function recalledPredictions(run: Run, documents: Document[]): Promise<Prediction[]> {
  const { workspace, stage } = run;
  const total = sum(documents.map(({ text }) => text.length));
  const predict = async () =>
    (await predictIn(run, workspace.source, documents, { ...workspace.control, total })).map(
      ({ prediction }) => withoutText(prediction),
    );
  return stage.journal ? stage.journal.note(await hashDocuments(documents), predict) : predict();
}
