// A token on each row, to an entry for each sentence.
import { invalid } from '../faults.js';
import type { Entry } from '../gold/entry.js';
import { addToken, type Sentence } from '../gold/tokens.js';
import { findSplitter, tokenRows } from '../guess/conll-dialect.js';
import { findTokenColumns } from '../guess/token-columns.js';
import type { Reading } from '../options.js';
import { firstLines, HEAD_CHARACTERS, type TextStream } from '../stream.js';
import type { Cells } from '../table/csv.js';

/** A row of no cells ends a sentence. `head` has the first of the others. */
export async function* readSentences(
  batches: AsyncIterable<Cells[]>,
  head: string[][],
  origin: Entry['origin'] & { file: string },
  reading: Reading,
): AsyncGenerator<Entry> {
  const { header, width, word, tag, sentence } = findTokenColumns(head, reading, origin.file);
  const remedy = 'Each line needs its token and its tag, with a blank line between sentences.';
  let open: Sentence | undefined;
  let group = '';
  for await (const rows of batches) {
    for (const { cells, line } of rows) {
      // Files that were joined end to end repeat their header.
      if (header?.every((name, column) => name === cells[column])) continue;
      const given = sentence === undefined ? '' : (cells.at(sentence) ?? '');
      if (open && (sentence === undefined ? cells.length === 0 : given && given !== group)) {
        yield open;
        open = undefined;
      }
      if (cells.length === 0) continue;
      group = given || group;
      const isUneven = cells.slice(width).some(Boolean) || cells.length <= Math.max(word, tag ?? 0);
      if (isUneven && !reading.ignoreLabels) {
        const found = `This line has ${cells.length} column(s) where the others have ${width}.`;
        throw invalid(`${found} ${remedy}`, { file: origin.file, line });
      }
      open ??= { text: '', words: [], origin: { line, ...origin } };
      addToken(open, cells.at(word) ?? cells[0]);
      if (tag === undefined) continue;
      open.tagged ??= { tags: [], tokens: open.words, lines: [] };
      open.tagged.tags.push(cells[tag].trim());
      open.tagged.lines?.push(line);
    }
  }
  if (open) yield open;
}

export async function* readConll(stream: TextStream, reading: Reading): AsyncGenerator<Entry> {
  const head = firstLines(await stream.peek(HEAD_CHARACTERS), Infinity).map(({ text }) => text);
  const split = findSplitter(head);
  async function* batches() {
    for await (const lines of stream.batches()) {
      const rows: Cells[] = [];
      for (const { text, line } of lines) for (const cells of split(text)) rows.push({ cells, line });
      yield rows;
    }
  }
  const isOutput = !reading.ignoreLabels && head[0] === '-DOCSTART-\tO';
  const origin = { file: stream.file, format: 'conll' as const, ...(isOutput && { predicted: true }) };
  yield* readSentences(batches(), tokenRows(head), origin, reading);
}
