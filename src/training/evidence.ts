// What a finished run is judged by: gold, and how its predictions differ from the source's.
import { withCalibration } from '../model/predict.js';
import { type ModelState, weightsOf } from '../model/state.js';
import { laterStage, startStage } from '../progress.js';
import { calibratedScores, calibrationOn } from '../scoring/index.js';
import { points } from '../text/display.js';
import type { Predicted } from '../text/document.js';
import { profileOf, shiftFrom } from '../workspace/census.js';
import type { Outputs } from '../workspace/corpus.js';
import type { GoldSet, ScoredModel } from '../workspace/gold-set.js';
import { type Encoded, predictionsOn } from '../workspace/predictions.js';
import type { MethodConfig } from './method-config.js';
import { predictIn } from './passes.js';
import { hasCollapsed, type Report, warnOfShift } from './report.js';
import type { Fitted, Run } from './run.js';
import { estimateOf } from './validation/estimate.js';
import type { QuotedSlip } from './validation/slips.js';
import { tradeoffOn } from './validation/tradeoff.js';

/** On the text that was trained on, or on a sample of it: the same documents, by the source and by the new model. */
export interface Quoted {
  before: Predicted[];
  after: Predicted[];
  sampled: boolean;
}

/** Its scores, and so its thresholds as the user sees them, are calibrated. */
function tunedOnDev(run: Run, { options }: GoldSet, { state, rows }: ScoredModel) {
  const { thresholds } = state;
  const { respell } = state.task.scorer(options);
  const ignore = options.ignore?.flatMap((label) => [label, respell(label)]);
  const calibration = calibrationOn(rows, { respell, ignore });
  if (thresholds) run.decide("Each label's threshold was chosen on the dev set.");
  return {
    state: { ...state, calibration },
    ...(thresholds && { thresholds: calibration ? calibratedScores(thresholds, calibration) : thresholds }),
    ...(calibration && { calibration: { ...calibration, on: 'dev' as const } }),
  };
}

async function crossValidated(run: Run, state: ModelState) {
  const validation = await run.validating?.result;
  if (!validation) return { state };
  const { calibration, ...found } = await estimateOf(run, validation, state);
  return {
    ...found,
    state: { ...state, calibration },
    ...(calibration && { calibration: { ...calibration, on: 'crossValidation' as const } }),
  };
}

/** The `state` that it gives has any thresholds and calibration that gold chose. `test` chooses nothing. */
export async function scoreRun(
  run: Run,
  { method, settings }: MethodConfig,
  trained: ModelState,
  [{ diagnostics = {}, keptEpoch }, ...others]: Fitted[],
  original: ModelState | undefined,
): Promise<Partial<Report> & { state: ModelState; slips?: QuotedSlip[] }> {
  const { dev, test, control } = run.workspace;
  const caching = { depth: run.workspace.depth, megabytes: settings.cacheMegabytes };
  const score = async (gold: GoldSet, given: ModelState, tuning = false) => {
    // Where nothing was learned, the source's one pass serves both.
    const isSource = keptEpoch === 0 && others.length === 0;
    const { members } = (isSource && given !== original ? run.source : given).network;
    const total = (await gold.corpusFor(given)).size.tokens * members.length;
    const lasting = given === original || weightsOf(run.source) === members[0].model;
    const how = { tuning, lasting, advance: laterStage(control, 'check', total) };
    const scored = await gold.score({ ...given, network: { ...given.network, members } }, caching, how);
    return { ...scored, state: { ...scored.state, network: given.network } };
  };
  const onDev = dev && (await score(dev, trained, true));
  const { state, ...found } = onDev ? tunedOnDev(run, dev, onDev) : await crossValidated(run, trained);
  const scores: Partial<Report> = { ...(onDev && { dev: onDev.metrics }), ...found };
  const tradeoff = (on: 'dev' | 'test', { options }: GoldSet, { rows }: ScoredModel) => {
    const calibrated = rows.map((row) => withCalibration(row, state.calibration));
    return tradeoffOn(on, calibrated, () => state.task.scorer(options), state.rules);
  };
  if (test) {
    const after = await score(test, state);
    const before = original && (await score(test, original));
    const summary = `F1 ${points(after.metrics.f1)}.`;
    scores.test = before
      ? await test.compare(before, after, control.signal)
      : { adapted: after.metrics, summary };
    scores.tradeoff = tradeoff('test', test, after);
  } else if (onDev) {
    scores.tradeoff = tradeoff('dev', dev, onDev);
  }
  for (const warning of scores.dev?.warnings ?? []) run.warn(`In dev: ${warning}`);
  for (const warning of scores.test?.adapted.warnings ?? []) run.warn(`In test: ${warning}`);
  const gold = dev ?? test;
  return { state, ...scores, ...(gold && (await method.diagnose?.(run, settings, diagnostics, gold))) };
}

async function quote(run: Run, encoded: Encoded): Promise<Predicted[]> {
  const { corpus, quotable } = run.workspace;
  const rows = await (corpus.blocks.length > 0
    ? predictionsOn(run.scope, corpus, encoded)
    : predictIn(run, encoded.state, quotable));
  return rows.map((row) => withCalibration(row, encoded.state.calibration));
}

export async function compareWithSource(
  run: Run,
  { method: { learnsFrom }, settings }: MethodConfig,
  state: ModelState,
  fitted: Fitted[],
  quotes = false,
): Promise<
  Pick<Report, 'entities' | 'classes' | 'collapsed'> &
    Pick<ModelState['origin'], 'profile'> & { predictions?: Quoted | undefined }
> {
  if (learnsFrom === 'gold') return { collapsed: false };
  const { scope, corpus, stage, workspace } = run;
  const { control, hints, labelled } = workspace;
  const advance = startStage(
    control,
    'check',
    corpus.size.tokens * fitted.filter(({ outputs, keptEpoch }) => !outputs && keptEpoch > 0).length,
  );
  const all: Outputs[] = [];
  for (const { model, outputs, keptEpoch } of fitted) {
    if (keptEpoch === 0) all.push(await workspace.sourceOutputs());
    else all.push(outputs ?? (await corpus.encode(scope, model, stage.precision, advance)));
  }
  const [before, after] = [await workspace.sourceCensus(), { state, outputs: all }];
  const shift = await shiftFrom(scope, corpus, before, after);
  const remedy = `Try ${'temperature' in settings ? 'a lower temperature' : 'a lower learningRate'} or fewer epochs.`;
  // Labels may rightly move the counts any distance, and hints or other views of the text some way.
  const collapsed = !labelled && hasCollapsed(shift);
  if (collapsed || shift.source + shift.adapted === 0 || !(labelled ?? hints ?? learnsFrom))
    warnOfShift(shift, state.task, remedy).forEach(run.warn);
  const profile = await profileOf(scope, corpus, after);
  const sampled = corpus.blocks.length === 0;
  const predictions = quotes
    ? { before: await quote(run, before), after: await quote(run, after), sampled }
    : undefined;
  return { [state.reader.units ? 'entities' : 'classes']: shift, collapsed, predictions, profile };
}
