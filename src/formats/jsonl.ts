// JSON Lines, and files that are one JSON value.
import type { Place } from '../errors.js';
import type { Answered, Document, Suggestion } from '../text/document.js';
import { nestsDeeperThan } from '../text/json.js';
import { Offsets } from '../text/offsets.js';
import { invalid, LIMITS, tooLarge } from './faults.js';
import type { PlacedValue } from './gold/entry.js';
import { rangeFromIndices, spansFromIndices } from './gold/ranges.js';
import { firstLines, type TextStream } from './stream.js';

/** An array of objects, or a value that is spread over lines. */
const ONE_VALUE = /^\s*(\[\s*[[{\]]|[[{][ \t]*[\r\n])/;
const ARRAY_ON_EACH_LINE = /\][ \t]*[\r\n]+\[/;

export function parseJson(json: string, place: Place, fault: string): unknown {
  if (nestsDeeperThan(LIMITS.nesting, json))
    throw tooLarge(`JSON may nest ${LIMITS.nesting} deep. Flatten it.`, place);
  try {
    return JSON.parse(json);
  } catch {
    // The parser's own error quotes the text, so it is not passed on as the cause.
    const hint = /[:,[]\s?(NaN|-?Infinity)\b/.test(json) ? ' JSON has no NaN or Infinity: write null.' : '';
    throw invalid(fault + hint, place);
  }
}

export async function* readJsonValues(stream: TextStream): AsyncGenerator<PlacedValue> {
  const { file } = stream;
  const { text } = ONE_VALUE.test((await stream.peek(8)).text)
    ? await stream.whole(LIMITS.lineCharacters, "Make it JSON Lines, as `jq -c '.[]'` does.")
    : { text: '' };
  if (text && !ARRAY_ON_EACH_LINE.test(text)) {
    const fault = 'This is not valid JSON. Give one whole array, or one whole object on each line.';
    for (const [index, value] of [parseJson(text, { file }, fault)].flat().entries())
      yield { value, origin: { file, format: 'jsonl' }, index };
    return;
  }
  for await (const each of text ? firstLines({ text, cut: false }, Infinity) : stream.lines()) {
    const origin = { file, line: each.line, format: 'jsonl' as const };
    const fault = 'This line is not valid JSON. JSON Lines has one whole object on each line.';
    yield { value: parseJson(each.text, origin, fault), origin };
  }
}

type Asked = Pick<Document, 'id' | 'text' | 'target'>;
type Answer = Answered['prediction'] | Suggestion['suggested'];

/** An input with a prediction, or with a guess under `suggested`. Files count offsets in code points. */
export function formatJsonl({ id, text, target }: Asked, answer: Answer, source?: Suggestion['source']) {
  const offsets = new Offsets(text);
  const input = { id, text, target: target && rangeFromIndices(target, offsets) };
  const said = 'spans' in answer ? { spans: spansFromIndices(answer.spans, offsets) } : answer;
  return `${JSON.stringify(source ? { ...input, source, suggested: said } : { ...input, ...said, id })}\n`;
}
