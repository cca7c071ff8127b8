// A cross-validation, as the report has it.
import { withCalibration } from '../../model/predict.js';
import type { ModelState } from '../../model/state.js';
import { type Calibration, calibrationOn, type ScorerOptions } from '../../scoring/index.js';
import { points } from '../../text/display.js';
import type { Predicted } from '../../text/document.js';
import { predictIn } from '../passes.js';
import type { Run } from '../run.js';
import { carriedOver } from './carry-over.js';
import { compareRows, metricsOf } from './compare.js';
import { findSlips, type QuotedSlip } from './slips.js';
import { type Tradeoff, tradeoffOn } from './tradeoff.js';
import type { CrossValidation, Validation } from './validation.js';

export interface Estimate {
  crossValidation: CrossValidation;
  tradeoff: Tradeoff;
  slips: QuotedSlip[];
  /** For the run's own model. */
  calibration: Calibration | undefined;
}

/** The gold has the model's names by now. An option that leaves nothing to score must not cost a finished run. */
function scorerFor({ task, names, scheme }: ModelState, given: ScorerOptions, rows: Predicted[]) {
  const plain = { names, outside: scheme.outside, only: given.only };
  const { respell } = task.scorer({ ...plain, labelMap: given.labelMap });
  const ignore = given.ignore?.map(respell) ?? [];
  const named = given.positive === undefined ? undefined : respell(given.positive);
  const positive = names.find((name) => task.exclusive && name === named && !ignore.includes(name));
  const scorer = task.scorer({ ...plain, ignore, positive });
  const options = rows.some(({ document }) => scorer.wants(document))
    ? { ...plain, ignore, positive }
    : plain;
  return () => task.scorer(options);
}

export async function estimateOf(
  run: Run,
  { folds, sentences, original, start, curve, probed, harmful }: Validation,
  state: ModelState,
): Promise<Estimate> {
  const { scoring, control } = run.workspace;
  const { rows: trained } = curve[curve.length - 1];
  const newScorer = scorerFor(state, scoring, trained);
  const adapted = metricsOf(trained, newScorer());
  const scores = original
    ? await compareRows(original, trained, newScorer, control.signal)
    : { adapted, summary: `F1 ${points(adapted.f1)}.` };
  const rows = harmful ? start : trained;
  const calibration = calibrationOn(rows, { centred: state.task.thresholdsOn && !state.thresholds });
  const calibrated = rows.map((row) => withCalibration(row, calibration));
  const slips = findSlips(calibrated, metricsOf(rows, newScorer()));
  const crossValidation = {
    ...scores,
    ...{ folds: folds.count, by: folds.by, sentences, harmful },
    curve: [{ sentences: 0, rows: start }, ...curve].map((point) => ({
      sentences: point.sentences,
      f1: metricsOf(point.rows, newScorer()).f1,
    })),
    slips: slips.map(({ slip }) => slip),
  };
  const found = { crossValidation, tradeoff: tradeoffOn('crossValidation', calibrated, newScorer), slips };
  if (!calibration || harmful) return { ...found, calibration };
  const final = await predictIn(
    run,
    state,
    probed.map(({ document }) => document),
  );
  const [quick, own] = [probed, final].map((some) => some.map(({ prediction }) => prediction));
  return { ...found, calibration: carriedOver(calibration, quick, own) };
}
