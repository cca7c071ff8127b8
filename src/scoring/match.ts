import { AcclimateError } from '../errors.js';
import { bratPathOf, foldersOf, type GivenPrediction, hasPositionalId } from '../formats/index.js';
import { pacer } from '../pace.js';
import type { Document } from '../text/document.js';

/** Each gold document's prediction, in the gold's order. */
type Matches = (GivenPrediction | undefined)[];

/** An id is the user's own, and might be text. */
export function showId(id: string | number | undefined): string {
  return /^\S{1,200}$/.test(String(id)) ? `"${String(id)}"` : '(not shown)';
}

function byOrder(gold: Document[], predictions: GivenPrediction[]): Matches {
  if (gold.length === predictions.length) return predictions;
  const message =
    `There are ${predictions.length} predictions for ${gold.length} gold documents, and no shared ids to match them by. ` +
    'Give one prediction for each document, in the same order.';
  throw new AcclimateError('INPUT_INVALID', message, { file: predictions[0].origin.file });
}

/** Whether a prediction has its gold's text, or quotes some of it in the right place. Undefined if it has none. */
function fitsText({ text, spans = [] }: GivenPrediction, gold: Document): boolean | undefined {
  if (text !== undefined) return text === gold.text;
  const quoting = spans.filter((span) => typeof span.text === 'string');
  const characters = [gold.text, quoting.length > 0 ? Array.from(gold.text) : ''];
  const fits = ({ start, end, text: quote }: (typeof spans)[number]) =>
    characters.some((all) => [all.slice(start, end)].flat().join('') === quote);
  return quoting.length > 0 ? quoting.every(fits) : undefined;
}

function isConfirmedByText(gold: Document[], predictions: GivenPrediction[]): boolean {
  if (gold.length !== predictions.length) return false;
  const verdicts = predictions.map((prediction, index) => fitsText(prediction, gold[index]));
  return verdicts.includes(true) && !verdicts.includes(false);
}

export async function matchPredictions(
  gold: Document[],
  predictions: GivenPrediction[],
  warnings: string[],
  signal: AbortSignal | undefined,
): Promise<Matches> {
  if (predictions.every(({ id }) => id === undefined)) return byOrder(gold, predictions);
  // An Anafora or brat folder keeps an id only as a path, so both sides are compared in that form.
  const [inAnafora, inBrat] = ['anafora', 'brat'].map((format) =>
    predictions.some(({ origin }) => origin.format === format),
  );
  const asPaths = inAnafora || inBrat;
  const keyOf = (id: string | number) =>
    inAnafora ? foldersOf(id).join('/') : inBrat ? bratPathOf(id) : String(id);
  const pace = pacer(signal);

  const waiting = new Map<string, GivenPrediction[]>();
  for (const prediction of predictions.toReversed()) {
    if (prediction.id === undefined) {
      const message = 'A prediction has no id, unlike others. Give ids to all of them, or to none.';
      throw new AcclimateError('INPUT_INVALID', message, prediction.origin);
    }
    const key = keyOf(prediction.id);
    const queue = waiting.get(key);
    if (queue) queue.push(prediction);
    else waiting.set(key, [prediction]);
    await pace();
  }
  const matches: Matches = [];
  let matched = 0;
  let positional = !asPaths;
  for (const document of gold) {
    const match = waiting.get(keyOf(document.id))?.pop();
    if (match) matched++;
    positional &&= hasPositionalId(document);
    matches.push(match);
    await pace();
  }

  if (matched === 0 && positional && isConfirmedByText(gold, predictions)) {
    warnings.push('The gold has no ids of its own, so predictions were matched to it by order.');
    return predictions;
  }
  if (matched === 0) {
    const message =
      `No prediction has the id of a gold document: the first are ${showId(predictions[0].id)} and ${showId(gold[0].id)}. ` +
      (positional
        ? "The gold has no ids of its own, and no text confirms the order. Predict on the gold's own file or, if the order is the same, remove the predictions' ids."
        : 'Ids of files are relative to the folder given, so give the same level on both sides.');
    throw new AcclimateError('INPUT_INVALID', message);
  }
  if (waiting.size < predictions.length) {
    warnings.push(
      'Some predictions share an id. They were matched in order to the gold documents with that id.',
    );
  }
  if (matched < predictions.length) {
    const example = [...waiting.values()].findLast((queue) => queue.length > 0)?.[0].id;
    warnings.push(
      `${predictions.length - matched} prediction(s) match no gold document and were not scored, such as ${showId(example)}.`,
    );
  }
  return matches;
}
