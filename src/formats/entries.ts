// From files or items to entries, by the reader of each format.
import { basename } from 'node:path';
import { pacer, untilAborted } from '../pace.js';
import { readConll } from './conll/read.js';
import { type Entry, parseEntry } from './gold/entry.js';
import { COUNTS } from './gold/ranges.js';
import { readTags } from './gold/tokens.js';
import { isWebAnno } from './guess/conll-dialect.js';
import { readJsonValues } from './json/jsonl.js';
import { readLines, readText } from './lines/decode.js';
import { readRows } from './rows.js';
import type { Source } from './sources.js';
import { readAnafora } from './standoff/anafora.js';
import { readBrat } from './standoff/brat.js';
import { TextStream } from './stream.js';
import { readFastText } from './tools/fasttext.js';
import { readWebAnno } from './tools/webanno.js';
import type { Reading } from './types.js';

/** With the id that it has if it gives none. */
export type NamedEntry = Entry & { usualId: string };

async function* readParts({ format, stream }: Source, reading: Reading): AsyncGenerator<Entry> {
  const { file } = stream;
  if (format === 'lines') {
    for await (const { text, line } of readLines(stream))
      if (text.trim()) yield { text, counts: COUNTS.exact, origin: { file, line, format } };
  } else if (format === 'conll') {
    yield* (isWebAnno((await stream.peek()).text) ? readWebAnno : readConll)(stream, reading);
  } else if (format === 'fasttext') {
    yield* readFastText(stream, reading);
  } else if (format === 'csv' || format === 'tsv') {
    const table = await (await import('./table/read.js')).openTable(stream, format, reading);
    yield* 'sentences' in table ? table.sentences : readRows(table.values, file, reading);
  } else {
    const values =
      format === 'jsonl'
        ? readJsonValues(stream)
        : (await import('./table/parquet.js')).readParquet(stream, reading);
    yield* readRows(values, file, reading);
  }
}

export async function* readSource(source: Source, reading: Reading): AsyncGenerator<NamedEntry> {
  const { file, name, format, xmlFiles, annFile, stream } = source;
  const whole = async (from: TextStream, usualId: string) => {
    const { text } = await readText(from);
    return { text, usualId, counts: COUNTS.exact, origin: { file: from.file, format } };
  };
  try {
    if (format === 'anafora') {
      yield { ...(await readAnafora(file, xmlFiles, reading)), usualId: name };
    } else if (source.kind === 'absent') {
      // Where plain text was asked for, XML with no text of its own is such text.
      for (const xml of xmlFiles)
        yield await whole(new TextStream(xml, reading.signal), name.replace(/[^/]*$/, '') + basename(xml));
    } else if (format === 'text') {
      yield await whole(stream, name);
    } else if (format === 'brat') {
      yield { ...(await readBrat(stream, annFile, reading)), usualId: name };
    } else {
      let count = 0;
      for await (const entry of readParts(source, reading))
        yield Object.assign(entry, { usualId: `${name}#${(entry.number ??= ++count)}` });
    }
  } finally {
    await stream.close();
  }
}

export async function* readItems(
  items: Iterable<unknown> | AsyncIterable<unknown>,
  reading: Reading,
): AsyncGenerator<NamedEntry> {
  let index = 0;
  for await (const item of untilAborted(items, reading.signal))
    yield { ...parseEntry(item, { origin: {}, index }, COUNTS.items, reading), usualId: String(index++) };
}

/** All the entries of each file or of the items, with their tags read. */
export async function collectEntries(
  parts: AsyncIterable<AsyncIterable<NamedEntry>>,
  reading: Reading,
): Promise<NamedEntry[]> {
  const pace = pacer(reading.signal);
  const all: NamedEntry[] = [];
  for await (const part of parts) {
    const start = all.length;
    for await (const entry of part) {
      all.push(entry);
      await pace();
    }
    await readTags(all.slice(start), reading);
  }
  return all;
}
