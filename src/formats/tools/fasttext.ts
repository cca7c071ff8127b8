import type { Entry } from '../gold/entry.js';
import { COUNTS } from '../gold/ranges.js';
import { readLines } from '../lines/decode.js';
import type { TextStream } from '../stream.js';
import type { Reading } from '../types.js';

/** Any word of a line may be a label. */
const LABEL = /(?<!\S)__label__(\S+)\s*/g;

export async function* readFastText(stream: TextStream, reading: Reading): AsyncGenerator<Entry> {
  const { ignoreLabels, predicted } = reading;
  for await (const { text: given, line } of readLines(stream)) {
    if (!given.trim()) continue;
    const origin = { file: stream.file, line, format: 'fasttext' as const };
    const text = given.replace(LABEL, '').trim();
    const labels = ignoreLabels ? [] : Array.from(given.matchAll(LABEL), ([, name]) => name);
    // Its own predictions have a probability in place of the text, or nothing.
    const hasText = !predicted || !/^[-\d.e\s]*$/.test(text);
    yield {
      text: hasText ? text : undefined,
      labels: labels.length > 0 ? labels : undefined,
      blank: labels.length === 0,
      counts: COUNTS.exact,
      origin,
    };
  }
}
