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
  pacer,
  placeSpans,
  type PredictionData,
  readAll,
  readPredictions,
  readOptionsOf,
} from '../formats/index.js';
import { controlShape, parseOptions } from '../options.js';
import type { Document } from '../text/document.js';
import { Offsets } from '../text/offsets.js';
import { matchPredictions, showId } from './match.js';
import type { Metrics } from './metrics.js';
import { type ScoreOptions, scoreShape } from './options.js';
import { Scorer, type Task } from './scorer.js';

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

async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** The shared task's gold.tsv is a lone column of numeric labels, which the reader takes for texts. */
function withLoneLabels(gold: Document[]): Document[] {
  const isLone = ({ text, label, origin }: Document) =>
    origin.format === 'tsv' && label === undefined && /^-?\d+$/.test(text);
  return gold.every(isLone) ? gold.map((document) => ({ ...document, label: document.text })) : gold;
}

function taskOf([first]: GivenPrediction[], gold: Document[]): Task {
  if (first.spans && first.label !== undefined)
    return gold.some(({ spans }) => spans) ? 'tagging' : 'classification';
  return first.spans ? 'tagging' : 'classification';
}

/** Checks a prediction against its gold document, whose text gives its offsets their meaning. */
function resolve(given: GivenPrediction, gold: Document, task: Task) {
  const owner = `the prediction for ${showId(gold.id)}`;
  if (given.text !== undefined && given.text !== gold.text) {
    const message = `The text of ${owner} is not that of the gold. Predict on the gold's own files, and score that.`;
    throw new AcclimateError('INPUT_INVALID', message, given.origin);
  }
  if (task === 'classification' && given.label !== undefined)
    return { prediction: { label: given.label }, misplaced: 0 };
  if (task === 'tagging' && given.spans) {
    const spans = placeSpans(given.spans, new Offsets(gold.text, given.unit), owner, given.origin);
    return { prediction: { spans }, misplaced: countMisplaced(given.spans, spans, gold.text) };
  }
  const message = `Unlike the first, ${owner} is not for ${task}. Score each kind of prediction on its own.`;
  throw new AcclimateError('WRONG_TASK', message, given.origin);
}

/** Scores stored predictions against gold, with no model. */
export async function score(request: ScoreRequest): Promise<Metrics> {
  const options = parseOptions(requestSchema, request);
  const { signal, ignore, labelMap, positive } = options;
  const warnings: string[] = [];
  const reading = { ...readOptionsOf(options), onWarning: (message: string) => void warnings.push(message) };
  const predictions = await collect(readPredictions(request.predictions, reading));
  const gold = withLoneLabels(await readAll(request.gold, { ...reading, loneLabels: true }));
  if (predictions.length === 0) {
    throw new AcclimateError(
      'INPUT_INVALID',
      'There are no predictions. Check that the run that made them finished.',
    );
  }

  const task = taskOf(predictions, gold);
  const scorer = new Scorer(task, { ignore, labelMap, positive });
  // Gold of no use is the cause to report, before any failure to match: result() then throws.
  if (!gold.some((document) => scorer.wants(document))) return scorer.result();
  const matches = await matchPredictions(gold, predictions, warnings, signal);

  const pace = pacer(signal);
  const missing: Document[] = [];
  let misplaced = 0;
  for (const [index, document] of gold.entries()) {
    await pace();
    const given = matches[index];
    const resolved = given && resolve(given, document, task);
    if (!scorer.wants(document)) continue;
    if (resolved) misplaced += resolved.misplaced;
    else missing.push(document);
    scorer.add(document, resolved?.prediction);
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
