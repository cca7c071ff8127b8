import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import {
  countMisplaced,
  type Data,
  dataOf,
  dataSchema,
  type GivenPrediction,
  type InputOptions,
  inputShape,
  placeSpans,
  type PredictionData,
  readAll,
  readOptionsOf,
  readPredictions,
} from '../formats/index.js';
import { controlShape, parseOptions } from '../options.js';
import { pacer } from '../pace.js';
import { matchPredictions, showId } from '../scoring/match.js';
import type { Metrics } from '../scoring/metrics.js';
import { type ScoreOptions, scoreShape } from '../scoring/options.js';
import { type Task, TASKS } from '../tasks/index.js';
import type { Document } from '../text/document.js';
import { hasLabels, namesIn } from '../text/labels.js';

export interface ScoreRequest extends ScoreOptions, InputOptions {
  /** Files, or the results of `model.predict()`. */
  predictions: PredictionData;
  gold: Data;
  signal?: AbortSignal | undefined;
}

const requestSchema = z.strictObject({
  predictions: dataOf<object>(),
  gold: dataSchema,
  ...inputShape,
  signal: controlShape.signal,
  ...scoreShape,
});

/** The shared task's gold.tsv is a lone column of numeric labels, which the reader takes for texts. */
function withLoneLabels(gold: Document[]): Document[] {
  const isLone = ({ text, label, origin }: Document) =>
    origin.format === 'tsv' && label === undefined && /^-?\d+$/.test(text);
  return gold.every(isLone) ? gold.map((document) => ({ ...document, label: document.text })) : gold;
}

/** Rows that happen to have one label each look like a classifier's, so both sides have a say. */
function taskToScore(predictions: GivenPrediction[], gold: Document[]): Task {
  const first = predictions.find(hasLabels) ?? predictions.find(({ origin }) => origin.predicted);
  if (!first)
    throw new AcclimateError(
      'INPUT_INVALID',
      'There are no predictions. Check that the run that made them finished.',
    );
  // A classifier never gives an empty list.
  const isMulti =
    [...predictions, ...gold].some(({ labels }) => labels) ||
    (predictions.some(({ label }) => label) && predictions.some(({ spans, label }) => spans && !label));
  if (isMulti && !predictions.some(({ spans }) => spans?.length)) return TASKS['multi-label'];
  return first.spans && (first.label === undefined || gold.some(({ spans }) => spans))
    ? TASKS.tagging
    : TASKS.classification;
}

/** Its spans are not placed yet. */
const namedIn = ({ spans, ...given }: GivenPrediction) => ({
  ...given,
  spans: spans?.map(({ start, end, label }) => ({ start, end, label })),
});

function checkPair(given: GivenPrediction, gold: Document, task: Task): void {
  const owner = `the prediction for ${showId(gold.id)}`;
  if (given.text !== undefined && given.text !== gold.text) {
    const message = `The text of ${owner} is not that of the gold. Predict on the gold's own files, and score that.`;
    throw new AcclimateError('INPUT_INVALID', message, given.origin);
  }
  if (!hasLabels(given) || task.labelsOf(namedIn(given))) return;
  const message = `Unlike the first, ${owner} is not for ${task.name}. Score each kind of prediction on its own.`;
  throw new AcclimateError('WRONG_TASK', message, given.origin);
}

/** The gold's text gives a prediction's offsets their meaning. Against Anafora they stand, as in anaforatools. */
function withTextOf({ spans = [], counts, origin, index }: GivenPrediction, gold: Document) {
  return { text: gold.text, spans, counts, origin, index, asWritten: gold.origin.format === 'anafora' };
}

/** Scores stored predictions against gold, with no model. */
export async function score(request: ScoreRequest): Promise<Metrics> {
  const options = parseOptions(requestSchema, request);
  const { signal, ignore, labelMap, positive } = options;
  const warnings: string[] = [];
  const reading = { ...readOptionsOf(options), onWarning: (message: string) => void warnings.push(message) };
  const gold = withLoneLabels(await readAll(request.gold, { ...reading, loneLabels: true }));
  // The gold shows how to read a prediction such as "a, b", or a score for each class.
  const classes = gold.flatMap(({ label, labels }) => labels ?? label ?? []);
  const known = {
    meant: new Set([...reading.meant, ...classes]),
    multiLabel: gold.some(({ labels }) => labels),
  };
  const predictions = await readPredictions(request.predictions, { ...reading, ...known });
  reading.named.check();
  const task = taskToScore(predictions, gold);
  const scorer = task.scorer({
    ignore,
    labelMap,
    positive,
    spellings: predictions.map(namedIn).flatMap(namesIn),
  });
  // Gold of no use is the cause to report, before any failure to match: result() then throws.
  if (!gold.some((document) => scorer.wants(document))) return scorer.result();
  const matches = await matchPredictions(gold, predictions, warnings, signal);

  const pace = pacer(signal);
  const pairs = gold.flatMap((document, index) =>
    matches[index] ? [{ document, given: matches[index] }] : [],
  );
  for (const { document, given } of pairs) checkPair(given, document, task);
  const marked = pairs.map(({ document, given }) => withTextOf(given, document));
  const placed = (await placeSpans(marked, pace)).values();
  const missing: Document[] = [];
  let misplaced = 0;
  for (const [index, document] of gold.entries()) {
    await pace();
    const given = matches[index];
    const spans = given && placed.next().value;
    if (!scorer.wants(document)) continue;
    if (!given || !hasLabels(given)) missing.push(document);
    if (spans) misplaced += countMisplaced(given.spans ?? [], spans, document.text);
    scorer.add(document, given && hasLabels(given) ? { ...given, spans: given.spans && spans } : undefined);
  }
  if (missing.length > 0) {
    warnings.push(
      `${missing.length} gold document(s) have no prediction and count as missed, such as ${showId(missing[0].id)}.`,
    );
  }
  if (misplaced > 0) {
    warnings.push(
      `The "text" of ${misplaced} predicted span(s) is not what their offsets cover in the gold. ` +
        'Check that the texts are the same, and that offsets are code points in files and string indices in the API.',
    );
  }
  const metrics = scorer.result();
  return { ...metrics, warnings: [...new Set([...warnings, ...metrics.warnings])] };
}
