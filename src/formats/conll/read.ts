// A token on each row, to an entry for each sentence.
import { AcclimateError } from '../../errors.js';
import type { Document } from '../../text/document.js';
import type { Entry } from '../gold/entry.js';
import { COUNTS } from '../gold/ranges.js';
import { Sentence } from '../gold/tokens.js';
import { findSplitter, tokenRows } from '../guess/conll-dialect.js';
import { findTokenColumns } from '../guess/token-columns.js';
import type { Cells } from '../lines/csv.js';
import { firstLines, HEAD_CHARACTERS, readLines } from '../lines/decode.js';
import type { TextStream } from '../stream.js';
import type { Reading } from '../types.js';

/** A row of no cells ends a sentence. `head` has the first of the others. */
export async function* readSentences(
  rows: AsyncIterable<Cells>,
  head: string[][],
  origin: Document['origin'] & { file: string },
  reading: Reading,
): AsyncGenerator<Entry> {
  const { header, width, word, tag, sentence: grouping } = findTokenColumns(head, reading, origin.file);
  let open: { sentence: Sentence; tags: string[]; lines: number[] } | undefined;
  let group = '';
  function* close(): Generator<Entry> {
    if (!open) return;
    const { sentence, tags, lines } = open;
    const { text, words, place } = sentence;
    const tagged = tag === undefined ? undefined : { tags, tokens: words, lines };
    open = undefined;
    yield { text, words, tagged, counts: COUNTS.exact, origin: { ...origin, ...place } };
  }
  for await (const { cells, line } of rows) {
    // Files that were joined end to end repeat their header.
    if (header?.every((name, column) => name === cells[column])) continue;
    const given = grouping === undefined ? '' : (cells.at(grouping) ?? '');
    if (grouping === undefined ? cells.length === 0 : given && given !== group) yield* close();
    if (cells.length === 0) continue;
    group = given || group;
    const place = { file: origin.file, line };
    if (
      !reading.ignoreLabels &&
      (cells.slice(width).some(Boolean) || cells.length <= Math.max(word, tag ?? 0))
    ) {
      const message =
        `This line has ${cells.length} column(s) where the others have ${width}. ` +
        'Each line needs its token and its tag, with a blank line between sentences.';
      throw new AcclimateError('INPUT_INVALID', message, place);
    }
    open ??= { sentence: new Sentence(place), tags: [], lines: [] };
    open.sentence.add(cells.at(word) ?? cells[0]);
    if (tag !== undefined) open.tags.push(cells[tag].trim());
    open.lines.push(line);
  }
  yield* close();
}

export async function* readConll(stream: TextStream, reading: Reading): AsyncGenerator<Entry> {
  const head = firstLines(await stream.peek(HEAD_CHARACTERS), Infinity);
  const split = findSplitter(head);
  async function* rows() {
    for await (const { text, line } of readLines(stream))
      for (const cells of split(text)) yield { cells, line };
  }
  const isOutput = !reading.ignoreLabels && head[0] === '-DOCSTART-\tO';
  const origin = { file: stream.file, format: 'conll' as const, ...(isOutput && { predicted: true }) };
  yield* readSentences(rows(), tokenRows(head), origin, reading);
}
