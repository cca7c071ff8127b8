// Training on a model's own predictions, corrected: by hints, or by `auto`'s other views of the text.
import { weightsOf, withWeights } from '../model/state.js';
import { sum } from '../numbers.js';
import { laterStage } from '../progress.js';
import { Random } from '../random.js';
import type { Hint, Hints } from '../tasks/hints.js';
import type { Document, Predicted } from '../text/document.js';
import { answersIn, type Labels, OUTSIDE } from '../text/labels.js';
import { fit } from '../training/fit.js';
import type { Judge } from '../training/judges.js';
import type { Fitted, Run } from '../training/run.js';
import type { FitSettings } from '../training/settings.js';
import { passesOf } from '../workspace/batches.js';
import { predictionsOn } from '../workspace/predictions.js';
import { labelTerm } from './terms.js';

export type Corrected = Map<Document, Labels>;

export function uncorrected(rows: Predicted[]): Corrected {
  return new Map(rows.map(({ document, prediction }) => [document, prediction]));
}

/** Lays the hints over the corrected labels, in place. */
export function applyHints({ source, warn }: Run, hints: Hints, rows: Predicted[], corrected: Corrected) {
  const matched = new Set<Hint>();
  let matches = 0;
  const hinted = new Set<Document>();
  for (const row of rows) {
    const onMatch = (hint: Hint) => {
      matched.add(hint);
      hinted.add(row.document);
      matches++;
    };
    corrected.set(
      row.document,
      source.task.hinted(hints, source, row, corrected.get(row.document) ?? {}, onMatch),
    );
  }
  // Where inputs are read whole, a phrase that is labelled O only hides the cues inside it.
  const teaches = ({ labels }: Hint) => source.reader.units ?? labels.some((label) => label !== OUTSIDE);
  const unmatched = [...hints.all].filter((hint) => teaches(hint) && !matched.has(hint)).length;
  if (unmatched > 0)
    warn(
      `${unmatched} of ${hints.all.size} hints match nothing in the text that was trained on, and so taught nothing.`,
    );
  return { counts: { phrases: hints.all.size, matched: matched.size, matches }, hinted };
}

/** The F1 of predictions against the corrected labels, which is 1 if they already obey it. */
export function agreement(rows: Predicted[], corrected: Corrected): number {
  let [taught, predicted, agreeing] = [0, 0, 0];
  for (const { document, prediction } of rows) {
    const found = new Map(answersIn(prediction).map(({ place, label }) => [place, label]));
    predicted += found.size;
    for (const { place, label, alternatives } of answersIn(corrected.get(document) ?? {})) {
      const agrees = (alternatives ?? [label]).some((allowed) => allowed === found.get(place));
      agreeing += Number(agrees);
      taught += Number(agrees || !alternatives?.includes(OUTSIDE));
    }
  }
  return taught + predicted === 0 ? 1 : (2 * agreeing) / (taught + predicted);
}

/** Keeps the epoch that agrees best with the corrected labels, or the start if training only strayed from it. */
function agreementJudge({ scope, source, corpus }: Run, corrected: Corrected, onlyLast: boolean): Judge {
  return {
    onlyLast,
    failure: 'came closer to the corrected labels than the model that it started from',
    async weigh({ model, temperature, outputs }) {
      const state = withWeights(source, model, temperature);
      const rows = await predictionsOn(scope, corpus, { state, outputs: [await outputs()] });
      const signal = agreement(rows, corrected);
      return { merit: signal, signal };
    },
  };
}

export async function unchanged({ scope, source }: Run): Promise<Fitted> {
  const model = await scope.make('copyModel', { model: weightsOf(source) });
  const { temperature } = source.network;
  return { model, outputs: undefined, temperature, epochs: [], keptEpoch: 0, lossSeconds: 0 };
}

/** Of the sentences that the model gets right already, each pass has this share, to hold it to them. */
const HOLDING = { share: 1 / 3, fewest: 64 };

/** The same run, on the corrected sentences and on the others in turn. */
function narrowed(run: Run, settings: FitSettings, rows: Predicted[], corrected: Corrected): Run {
  const right = rows.filter((row) => agreement([row], corrected) === 1).map(({ document }) => document);
  const obeying = new Set(run.corpus.sequencesOf(new Set(right)));
  const pool = new Random(run.seed).shuffled(run.stage.sequences.filter((each) => obeying.has(each)));
  const count = Math.min(pool.length, Math.ceil(Math.max(HOLDING.fewest, HOLDING.share * pool.length)));
  const others = run.stage.sequences.filter((each) => !obeying.has(each));
  const sequences = Int32Array.from([...others, ...pool.subarray(0, count)]);
  const passes = settings.epochs * passesOf({ ...settings, sequences });
  const tokensOf = (some: Int32Array) => sum(some.map((each) => run.corpus.lengths.tokens[each]));
  const all = Int32Array.from({ length: passes * count }, (_, at) => pool[at % pool.length]);
  const advance = laterStage(run.workspace.control, 'train', passes * tokensOf(others) + tokensOf(all));
  return { ...run, stage: { ...run.stage, sequences, rotating: { pool, count }, advance } };
}

/** `rows` are the predictions of the model that the run starts from. */
export async function fitCorrected(
  run: Run,
  settings: FitSettings,
  rows: Predicted[],
  corrected: Corrected,
): Promise<Fitted> {
  if (agreement(rows, corrected) === 1) return unchanged(run);
  const term = await labelTerm(run, (document) => corrected.get(document));
  const { shortcuts } = settings;
  const judge = agreementJudge(run, corrected, shortcuts);
  return fit(shortcuts ? narrowed(run, settings, rows, corrected) : run, settings, {
    terms: () => [term],
    judge,
  });
}
