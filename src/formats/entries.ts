// From files or items to entries, by the reader of each format.
import { basename } from 'node:path';
import { untilAborted } from '../pace.js';
import { readConll } from './conll/read.js';
import { type Data, pathsOf } from './data.js';
import { type Entry, parseEntry } from './gold/entry.js';
import { COUNTS } from './gold/ranges.js';
import { isWebAnno } from './guess/conll-dialect.js';
import { readJsonValues } from './jsonl.js';
import { ROLES } from './names.js';
import type { Reading } from './options.js';
import { readRows } from './rows.js';
import { openSources, type Source } from './sources.js';
import { readAnafora } from './standoff/anafora.js';
import { readBrat } from './standoff/brat.js';
import { TextStream } from './stream.js';
import { readFastText } from './tools/fasttext.js';
import { readWebAnno } from './tools/webanno.js';

/** With the id that it has if it gives none. */
export type NamedEntry = Entry & { usualId: string };

async function* readPlainLines(stream: TextStream): AsyncGenerator<Entry> {
  for await (const { text, line } of stream.lines())
    yield { text, origin: { file: stream.file, line, format: 'lines' } };
}

/** Undefined for a file that is one document. */
async function rowsOf({ format, stream, kind }: Source, reading: Reading) {
  const { file } = stream;
  if (kind === 'absent' || format === 'text' || format === 'anafora' || format === 'brat') return undefined;
  if (format === 'lines') return readPlainLines(stream);
  if (format === 'fasttext') return readFastText(stream, reading);
  if (format === 'jsonl') return readRows(readJsonValues(stream), file, reading);
  if (format === 'conll')
    return (isWebAnno((await stream.peek()).text) ? readWebAnno : readConll)(stream, reading);
  if (format !== 'parquet') return (await import('./table/read.js')).readTable(stream, format, reading);
  return readRows((await import('./table/parquet.js')).readParquet(stream, reading), file, reading);
}

async function* readWhole(source: Source, reading: Reading): AsyncGenerator<NamedEntry> {
  const { file, name, kind, format, xmlFiles = [], annFile, stream } = source;
  if (format === 'anafora') yield { ...(await readAnafora(stream, xmlFiles, reading)), usualId: name };
  else if (format === 'brat') yield { ...(await readBrat(stream, annFile, reading)), usualId: name };
  else {
    // Where plain text was asked for, XML with no text of its own is such text.
    for (const path of kind === 'absent' ? xmlFiles : [file]) {
      const own = path === file ? stream : new TextStream(path, reading.signal);
      const usualId = path === file ? name : name.replace(/[^/]*$/, '') + basename(path);
      yield { text: (await own.whole()).text, usualId, origin: { file: own.file, format } };
    }
  }
}

export async function* readEntries(data: Data<unknown>, reading: Reading): AsyncGenerator<NamedEntry> {
  const { named, ignoreLabels, predicted, signal } = reading;
  const paths = pathsOf(data);
  let index = 0;
  for await (const item of paths ? [] : untilAborted(data as Iterable<unknown>, signal)) {
    const entry = parseEntry(item, { origin: {}, index }, reading);
    yield Object.assign(entry, { counts: COUNTS.items, usualId: String(index++) });
  }
  for await (const source of paths ? openSources(paths, reading) : []) {
    if (!predicted) named.seek(ignoreLabels ? ['text', 'id'] : ROLES, source.stream.file);
    let count = 0;
    for await (const entry of (await rowsOf(source, reading)) ?? readWhole(source, reading)) {
      if (ignoreLabels && source.isLast) named.check(['text']);
      entry.usualId ??= `${source.name}#${entry.number ?? ++count}`;
      yield entry as NamedEntry;
    }
  }
}
