import { z } from 'zod';
import { AcclimateError, emitWarning, throwIfAborted, type Warn } from '../errors.js';
import { parseOptions } from '../options.js';
import { pacer } from '../pace.js';
import type { Document, InputFormat } from '../text/document.js';
import { Offsets } from '../text/offsets.js';
import { type Data, dataSchema, splitData } from './data.js';
import { collectEntries, type NamedEntry, readItems, readSource } from './entries.js';
import { checkClasses, listClasses, settleClasses } from './gold/classes.js';
import { nameOf } from './gold/entry.js';
import { rangeToIndices } from './gold/ranges.js';
import { withoutRepeats } from './gold/repeats.js';
import { checkGoldSpans, type Marked, placeSpans } from './gold/spans.js';
import { NamedColumns, ROLES } from './names.js';
import { openSources } from './sources.js';
import { checkRejected } from './tools/prodigy.js';
import { type ColumnOptions, INPUT_FORMATS, type InputOptions, type Reading } from './types.js';

export interface ReadOptions
  extends ColumnOptions, Partial<Pick<Reading, 'loneLabels' | 'meant' | 'multiLabel'>> {
  format?: InputFormat | undefined;
  /** Gold is never read: Anafora XML is not opened, and bad gold is no error. */
  ignoreLabels?: boolean | undefined;
  /**
   * Shared by a call's readings. Text without labels is the last that a call reads, and so checks it; a call that
   * reads only gold does that itself.
   */
  named?: NamedColumns;
  signal?: AbortSignal | undefined;
  /** Told of files that were left out, and the like. By default these are process warnings. */
  onWarning?: Warn | undefined;
}

type CallOptions = InputOptions &
  Pick<ReadOptions, 'signal'> & {
    labelMap?: Record<string, string> | undefined;
    ignore?: string[] | undefined;
  };

/** Those of a call's options that say how its data is read. */
export function readOptionsOf(options: CallOptions): ReadOptions & Pick<Reading, 'named'> {
  const { inputFormat: format, textColumn, labelColumn, idColumn, separator, labelNames, signal } = options;
  const meant = new Set([
    ...Object.keys(options.labelMap ?? {}),
    ...(options.ignore ?? []),
    ...(labelNames ?? []),
  ]);
  const named = new NamedColumns(options);
  return { format, textColumn, labelColumn, idColumn, separator, labelNames, signal, meant, named };
}

const callSchema = z.object({ data: dataSchema, inputFormat: z.enum(INPUT_FORMATS).optional() });

export function readingOf({
  format,
  ignoreLabels = false,
  signal,
  onWarning,
  named,
  meant,
  ...columns
}: ReadOptions): Reading {
  const warn = onWarning ?? emitWarning;
  return {
    ...columns,
    ignoreLabels,
    signal,
    warn,
    named: named ?? new NamedColumns(columns),
    meant: meant ?? new Set(),
  };
}

/** Whether the id has the form that a row with none is given, and so says only where the row stands. */
export function hasPositionalId({ id, origin }: Document): boolean {
  return typeof id === 'string' && (origin.file === undefined ? /^\d+$/ : /#\d+$/).test(id);
}

/** The entries of each file, or of the items. */
async function* partsOf(data: Data, format: InputFormat | undefined, reading: Reading, onLast: () => void) {
  const given = splitData(data);
  if (!('paths' in given)) {
    yield readItems(given.items, reading);
    return;
  }
  let left = 0;
  const sources = openSources(given.paths, { ...reading, format }, (listed) => {
    left = listed.length;
    const orphan = listed.find(({ kind }) => kind === 'absent');
    if (!orphan || format === 'text') return;
    const message =
      'This XML file has no text beside it. In Anafora, DOC.TimeNorm.gold.completed.xml needs the text file DOC. ' +
      'To read XML as plain text, use --input-format text.';
    throw new AcclimateError('FORMAT_UNCLEAR', message, { file: orphan.xmlFiles[0] });
  });
  for await (const source of sources) {
    reading.named.seek(reading.ignoreLabels ? ['text', 'id'] : ROLES, source.stream.file);
    if (--left === 0) onLast();
    yield readSource(source, reading);
  }
}

function toDocument(entry: NamedEntry): Document {
  const { id, usualId, text = '', target, words, complete, runs, origin } = entry;
  const document: Document = { id: id ?? usualId, text, origin };
  if (words) document.words = words;
  if (complete !== undefined) document.complete = complete;
  if (runs) document.runs = runs;
  if (!target) return document;
  const offsets = new Offsets(text, origin.file === undefined ? 'index' : 'codePoint');
  return { ...document, target: rangeToIndices(target, offsets, `The target of ${nameOf(entry)}`, origin) };
}

async function* withGold(given: NamedEntry[], reading: Reading): AsyncGenerator<Document> {
  listClasses(given, reading);
  const entries = await withoutRepeats(given, reading);
  settleClasses(entries, reading);
  checkRejected(entries, reading.warn);
  checkClasses(entries, reading.meant);
  const isMarked = (entry: NamedEntry): entry is NamedEntry & Marked => entry.spans !== undefined;
  const placed = (await placeSpans(entries.filter(isMarked), reading.signal)).values();
  for (const entry of entries) {
    const document = toDocument(entry);
    if (entry.label !== undefined) document.label = entry.label;
    if (entry.labels) document.labels = entry.labels;
    if (isMarked(entry)) checkGoldSpans(entry, (document.spans = placed.next().value ?? []));
    yield document;
  }
}

/**
 * The documents of files, folders or the caller's own items. docs/formats.md has the rules. Text is streamed, and
 * gold is read whole first, since its rows bear on each other.
 */
export async function* readDocuments(data: Data, options: ReadOptions = {}): AsyncGenerator<Document> {
  parseOptions(callSchema, { data, inputFormat: options.format });
  throwIfAborted(options.signal);
  const reading = readingOf(options);
  const pace = pacer(options.signal);
  let isLast = false as boolean;
  const parts = partsOf(data, options.format, reading, () => (isLast = true));
  if (!reading.ignoreLabels) {
    const entries = await collectEntries(parts, reading);
    if (!options.named) reading.named.check();
    for await (const document of withGold(entries, reading)) {
      yield document;
      await pace();
    }
    return;
  }
  for await (const part of parts) {
    for await (const entry of part) {
      if (isLast) reading.named.check(['text']);
      yield toDocument(entry);
      await pace();
    }
  }
  reading.named.check();
}

export async function readAll(data: Data, options: ReadOptions = {}): Promise<Document[]> {
  const documents: Document[] = [];
  for await (const document of readDocuments(data, options)) documents.push(document);
  return documents;
}
