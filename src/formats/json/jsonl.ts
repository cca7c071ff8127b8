// JSON Lines, and files that are one JSON value.
import { AcclimateError, type Place } from '../../errors.js';
import type { Document, Prediction } from '../../text/document.js';
import { nestsDeeperThan } from '../../text/json.js';
import { Offsets } from '../../text/offsets.js';
import type { PlacedValue } from '../gold/entry.js';
import { rangeFromIndices, spansFromIndices } from '../gold/ranges.js';
import { LIMITS } from '../limits.js';
import { type Line, LINE_BREAK, readLines, readText } from '../lines/decode.js';
import type { TextStream } from '../stream.js';

/** An array of objects, or a value that is spread over lines. */
const ONE_VALUE = /^\s*(\[\s*[[{\]]|[[{][ \t]*[\r\n])/;
const ARRAY_ON_EACH_LINE = /\][ \t]*[\r\n]+\[/;
const WHOLE_FILE = { size: LIMITS.lineCharacters, advice: "Make it JSON Lines, as `jq -c '.[]'` does." };

export function parseJson(json: string, place: Place, fault: string): unknown {
  if (nestsDeeperThan(LIMITS.nesting, json))
    throw new AcclimateError('LIMIT_EXCEEDED', `JSON may nest ${LIMITS.nesting} deep. Flatten it.`, place);
  try {
    return JSON.parse(json);
  } catch {
    // The parser's own error quotes the text, so it is not passed on as the cause.
    const hint = /[:,[]\s?(NaN|-?Infinity)\b/.test(json) ? ' JSON has no NaN or Infinity: write null.' : '';
    throw new AcclimateError('INPUT_INVALID', fault + hint, place);
  }
}

export async function* readJsonValues(stream: TextStream): AsyncGenerator<PlacedValue> {
  const { file } = stream;
  let lines: AsyncIterable<Line> | Line[] = readLines(stream);
  if (ONE_VALUE.test((await stream.peek(8)).text)) {
    const { text } = await readText(stream, WHOLE_FILE);
    if (!ARRAY_ON_EACH_LINE.test(text)) {
      const fault = 'This is not valid JSON. Give one whole array, or one whole object on each line.';
      for (const [index, value] of [parseJson(text, { file }, fault)].flat().entries())
        yield { value, origin: { file, format: 'jsonl' }, index };
      return;
    }
    lines = text.split(LINE_BREAK).map((each, index) => ({ text: each, line: index + 1 }));
  }
  for await (const { text, line } of lines) {
    if (!text.trim()) continue;
    const origin = { file, line, format: 'jsonl' as const };
    const fault = 'This line is not valid JSON. JSON Lines has one whole object on each line.';
    yield { value: parseJson(text, origin, fault), origin };
  }
}

export function formatJsonl({ id, text, target }: Document, prediction: Prediction): string {
  const offsets = new Offsets(text);
  const input = { id, text, target: target && rangeFromIndices(target, offsets) };
  if ('spans' in prediction)
    return JSON.stringify({ ...input, spans: spansFromIndices(prediction.spans, offsets) });
  return JSON.stringify({ ...input, ...prediction, id });
}
