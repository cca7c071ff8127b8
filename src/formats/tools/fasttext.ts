import type { Entry } from '../gold/entry.js';
import type { Reading } from '../options.js';
import type { TextStream } from '../stream.js';

/** Any word of a line may be a label. */
const LABEL = /(?<!\S)__label__(\S+)\s*/g;

export async function* readFastText(stream: TextStream, reading: Reading): AsyncGenerator<Entry> {
  for await (const { text: given, line } of stream.lines()) {
    const rest = given.replace(LABEL, '').trim();
    // Its own predictions have a probability in place of the text, or nothing.
    const text = reading.predicted && /^[-\d.e\s]*$/.test(rest) ? undefined : rest;
    const labels = reading.ignoreLabels ? [] : Array.from(given.matchAll(LABEL), ([, name]) => name);
    const origin = { file: stream.file, line, format: 'fasttext' as const };
    yield labels.length > 0 ? { text, labels, origin } : { text, blank: true, origin };
  }
}
