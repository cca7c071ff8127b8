// Whether a model has learned the gold that it was trained on. One that has not is of no use, whatever its loss.
import { predictDocuments } from '../model/predict.js';
import { namesOf } from '../model/state.js';
import { OUTSIDE } from '../tasks/tagging/rules.js';
import { Scorer } from '../scoring/index.js';
import type { Document } from '../text/document.js';
import { type Fitted, type Run, withWeights } from '../training/run.js';
import { sampleDocuments } from '../workspace/sample.js';
import { cohensKappa } from '../scoring/kappa.js';

const SAMPLE = { tokens: 6000, seed: 0, mostSentenceTokens: null };

const teaches = ({ spans }: Document) => spans?.some(({ label }) => label !== OUTSIDE) ?? true;

/** A tagger's F1 or a classifier's κ, on a sample. Undefined where that has no entity, or one class. */
export async function goldFit(run: Run, gold: Document[], { model, temperature }: Fitted) {
  const { source, corpus, control } = run;
  const { documents } = await sampleDocuments(gold, source.reader, SAMPLE);
  if (!documents.some(teaches)) return undefined;
  const scorer = new Scorer('tagging', {}, namesOf(source));
  const classes: [string[], string[]] = [[], []];
  const options = { signal: control.signal, team: corpus.resources.team, onWarning: () => undefined };
  const rows = predictDocuments(withWeights(source, model, temperature), documents, options);
  for await (const { document, prediction } of rows) {
    if ('spans' in prediction) scorer.add(document, prediction);
    else [document.label ?? '', prediction.label].forEach((label, side) => classes[side].push(label));
  }
  if (source.spec.task === 'tagging') return scorer.result().f1;
  return new Set(classes[0]).size > 1 ? Math.max(0, cohensKappa(...classes).kappa) : undefined;
}
