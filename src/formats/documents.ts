import { basename } from 'node:path';
import { z } from 'zod';
import { AcclimateError, throwIfAborted } from '../errors.js';
import { parseOptions } from '../options.js';
import type { Document, InputFormat } from '../text/document.js';
import { readAnafora } from './standoff/anafora.js';
import { readBrat } from './standoff/brat.js';
import { readConll } from './conll/read.js';
import { type Data, dataSchema, splitData } from './data.js';
import { readText } from './lines/decode.js';
import { pacer, untilAborted } from './pace.js';
import { parseInput } from './gold/entry.js';
import { readRows } from './rows.js';
import { openSources, type Source } from './sources.js';
import { TextStream } from './stream.js';
import { type ColumnOptions, INPUT_FORMATS, type InputOptions, type Reading, type Warn } from './types.js';

export interface ReadOptions extends ColumnOptions {
  format?: InputFormat | undefined;
  /** Gold is never read: Anafora XML is not opened, and bad gold is no error. */
  ignoreLabels?: boolean | undefined;
  loneLabels?: boolean;
  signal?: AbortSignal | undefined;
  /** Told of files that were left out, and the like. By default these are process warnings. */
  onWarning?: Warn | undefined;
}

/** Those of a call's options that say how its data is read. */
export function readOptionsOf(options: InputOptions & Pick<ReadOptions, 'signal'>): ReadOptions {
  const { inputFormat, textColumn, labelColumn, idColumn, separator, labelNames, signal } = options;
  return { format: inputFormat, textColumn, labelColumn, idColumn, separator, labelNames, signal };
}

const callSchema = z.object({ data: dataSchema, inputFormat: z.enum(INPUT_FORMATS).optional() });

export const emitWarning: Warn = (message) => process.emitWarning(message, 'AcclimateWarning');

/** Whether the id has the form that a row with none is given, and so says only where the row stands. */
export function hasPositionalId({ id, origin }: Document): boolean {
  return typeof id === 'string' && (origin.file === undefined ? /^\d+$/ : /#\d+$/).test(id);
}

async function* readSource(source: Source, reading: Reading): AsyncGenerator<Document> {
  const { file, name, format, xmlFiles, stream } = source;
  if (source.kind === 'absent') {
    // Where plain text was asked for, XML with no text of its own is such text.
    for (const xml of xmlFiles) {
      const id = name.replace(/[^/]*$/, '') + basename(xml);
      const { text } = await readText(new TextStream(xml, reading.signal));
      yield { id, text, origin: { file: xml, format } };
    }
  } else if (format === 'text') {
    yield { id: name, text: (await readText(stream)).text, origin: { file: stream.file, format } };
  } else if (format === 'anafora') {
    yield { id: name, ...(await readAnafora(file, xmlFiles, reading)) };
  } else if (format === 'brat') {
    yield { id: name, ...(await readBrat(stream, source.annFile, reading)) };
  } else {
    let count = 0;
    const rows = format === 'conll' ? readConll(stream, reading) : readRows(stream, format, reading);
    for await (const row of rows) yield { id: `${name}#${++count}`, ...row };
  }
}

async function* readFiles(paths: string[], format: InputFormat | undefined, reading: Reading) {
  const sources = openSources(paths, { ...reading, format }, (listed) => {
    const orphan = listed.find(({ kind }) => kind === 'absent');
    if (!orphan || format === 'text') return;
    const message =
      'This XML file has no text beside it. In Anafora, DOC.TimeNorm.gold.completed.xml needs the text file DOC. ' +
      'To read XML as plain text, use --input-format text.';
    throw new AcclimateError('FORMAT_UNCLEAR', message, { file: orphan.xmlFiles[0] });
  });
  for await (const source of sources) yield* readSource(source, reading);
}

async function* readItems(
  items: Iterable<unknown> | AsyncIterable<unknown>,
  { ignoreLabels, signal, warn }: Reading,
) {
  let index = 0;
  let warned = false;
  const onMisplaced = () => {
    if (warned) return;
    warned = true;
    warn(`In the item at index ${index}, a span's "text" is not text.slice(start, end). Check the offsets.`);
  };
  for await (const item of untilAborted(items, signal)) {
    const row = parseInput(item, { origin: {}, index }, { unit: 'index', ignoreLabels, onMisplaced });
    yield { id: String(index++), ...row };
  }
}

/** Streams the documents of files, folders or the caller's own items. docs/formats.md has the rules. */
export async function* readDocuments(data: Data, options: ReadOptions = {}): AsyncGenerator<Document> {
  const { format, ignoreLabels = false, signal, onWarning = emitWarning, ...columns } = options;
  parseOptions(callSchema, { data, inputFormat: format });
  throwIfAborted(signal);
  const reading = { ...columns, ignoreLabels, signal, warn: onWarning };
  const given = splitData(data);
  const documents =
    'paths' in given ? readFiles(given.paths, format, reading) : readItems(given.items, reading);
  const pace = pacer(signal);
  for await (const document of documents) {
    yield document;
    await pace();
  }
}

export async function readAll(data: Data, options: ReadOptions = {}): Promise<Document[]> {
  const documents: Document[] = [];
  for await (const document of readDocuments(data, options)) documents.push(document);
  return documents;
}
