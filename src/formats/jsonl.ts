import { AcclimateError } from '../errors.js';
import type { ClassifierPrediction, Document, TaggerPrediction } from '../text/document.js';
import { Offsets } from '../text/offsets.js';
import { readLines } from './decode.js';
import { rangeFromIndices } from './ranges.js';
import { parseInput } from './record.js';
import type { Reading, Row } from './types.js';

export async function* readJsonValues(
  file: string,
  signal: AbortSignal | undefined,
): AsyncGenerator<{ value: unknown; origin: Document['origin'] }> {
  for await (const { text, line } of readLines(file, signal)) {
    if (!text.trim()) continue;
    if (text.trimStart().startsWith('[')) {
      const message = "This is a JSON array. Put each object on a line of its own, as `jq -c '.[]'` does.";
      throw new AcclimateError('INPUT_INVALID', message, { file, line });
    }
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch {
      // The parser's own error quotes the text, so it is not passed on as the cause.
      const message = 'This line is not valid JSON. JSON Lines has one whole object on each line.';
      throw new AcclimateError('INPUT_INVALID', message, { file, line });
    }
    yield { value, origin: { file, line, format: 'jsonl' } };
  }
}

export async function* readJsonl(file: string, { ignoreLabels, signal, warn }: Reading): AsyncGenerator<Row> {
  let warned = false;
  for await (const { value, origin } of readJsonValues(file, signal)) {
    const onMisplaced = () => {
      if (warned) return;
      warned = true;
      warn(
        `${file}:${String(origin.line)}: A span's "text" is not what its offsets cover. Offsets in files count code points.`,
      );
    };
    yield parseInput(value, { origin }, { unit: 'codePoint', ignoreLabels, onMisplaced });
  }
}

export function formatJsonl(
  { id, text, target }: Document,
  prediction: TaggerPrediction | ClassifierPrediction,
): string {
  const offsets = new Offsets(text);
  const input = { id, text, target: target && rangeFromIndices(target, offsets) };
  if ('spans' in prediction) {
    const spans = prediction.spans.map((span) => ({ ...span, ...rangeFromIndices(span, offsets) }));
    return JSON.stringify({ ...input, spans });
  }
  const { label, score, scores } = prediction;
  return JSON.stringify({ ...input, label, score, scores });
}
