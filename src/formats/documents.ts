import { z } from 'zod';
import { throwIfAborted } from '../errors.js';
import { parseOptions } from '../options.js';
import type { Document, InputRecord, Prediction } from '../text/document.js';
import { hasLabels } from '../text/labels.js';
import { Offsets } from '../text/offsets.js';
import { type Data, dataSchema } from './data.js';
import { type NamedEntry, readEntries } from './entries.js';
import { refuse } from './faults.js';
import { checkClasses, listClasses, settleClasses } from './gold/classes.js';
import { type Entry, filesOf } from './gold/entry.js';
import { rangeToIndices } from './gold/ranges.js';
import { withoutRepeats } from './gold/repeats.js';
import { checkGoldSpans, type Marked, placeSpans } from './gold/spans.js';
import { readTags } from './gold/tokens.js';
import { inputShape, type Reading, readingOf, type ReadOptions } from './options.js';
import { isStandoff } from './standoff/layout.js';
import { checkRejected } from './tools/prodigy.js';

export type PredictionData = Data<Prediction | Partial<Omit<InputRecord, 'target' | 'complete' | 'covers'>>>;

const callSchema = z.object({ data: dataSchema, inputFormat: inputShape.inputFormat });

/** Whether the id has the form that a row with none is given, and so says only where the row stands. */
export const hasPositionalId = ({ id, origin }: Document) =>
  typeof id === 'string' && (origin.file === undefined ? /^\d+$/ : /#\d+$/).test(id);

function toDocument(entry: NamedEntry): Document {
  const { id, usualId, text = '', target, words, complete, covers, runs, label, labels, origin } = entry;
  const document: Document = { id: id ?? usualId, text, origin };
  if (words) document.words = words;
  if (complete !== undefined) document.complete = complete;
  if (covers) document.covers = covers;
  if (runs) document.runs = runs;
  if (label !== undefined) document.label = label;
  if (labels) document.labels = labels;
  if (!target) return document;
  const offsets = new Offsets(text, origin.file === undefined ? 'index' : 'codePoint');
  return { ...document, target: rangeToIndices(target, offsets, 'The target of this row', entry) };
}

/** Gold and predictions are read whole, since their rows bear on each other. */
async function readSettled(data: Data<unknown>, reading: Reading): Promise<NamedEntry[]> {
  const all: NamedEntry[] = [];
  for await (const entry of readEntries(data, reading)) {
    all.push(entry);
    await reading.pace();
  }
  for (const file of filesOf(all)) await readTags(file, reading);
  listClasses(all, reading);
  const entries = await withoutRepeats(all, reading);
  settleClasses(entries, reading);
  return entries;
}

/** The documents of files, folders or the caller's own items. docs/formats.md has the rules. */
export async function* readDocuments(data: Data, options: ReadOptions = {}): AsyncGenerator<Document> {
  parseOptions(callSchema, { data, inputFormat: options.format });
  throwIfAborted(options.signal);
  const reading = readingOf(options);
  const { named, pace } = reading;
  if (reading.ignoreLabels) {
    for await (const entry of readEntries(data, reading)) {
      yield toDocument(entry);
      await pace();
    }
    named.check();
    return;
  }
  const entries = await readSettled(data, reading);
  if (!options.named) named.check();
  checkRejected(entries, reading);
  checkClasses(entries, reading);
  const isMarked = (entry: NamedEntry): entry is NamedEntry & Marked => entry.spans !== undefined;
  const placed = (await placeSpans(entries.filter(isMarked), pace)).values();
  for (const entry of entries) {
    const document = toDocument(entry);
    if (isMarked(entry)) checkGoldSpans(entry, (document.spans = placed.next().value ?? []));
    yield document;
    await pace();
  }
}

export async function readAll(data: Data, options: ReadOptions = {}): Promise<Document[]> {
  const documents: Document[] = [];
  for await (const document of readDocuments(data, options)) documents.push(document);
  return documents;
}

/** They may lack their text, so their offsets are not yet converted. `labelColumn` is meant for the gold. */
export async function readPredictions(data: PredictionData, options: ReadOptions = {}): Promise<Entry[]> {
  const entries = await readSettled(data, { ...readingOf(options), labelColumn: undefined, predicted: true });
  // Under `minScore`, a classifier may have left every label out.
  const isAnswered = entries.some((entry) => hasLabels(entry) || entry.origin.predicted);
  const lacking = isAnswered ? undefined : entries.find(({ origin }) => !isStandoff(origin));
  const remedy = 'Give it "spans", tags, a "label" or "labels".';
  if (lacking) throw refuse(`There is no prediction in this row. ${remedy}`, lacking);
  for (const entry of entries) if (isStandoff(entry.origin)) entry.id = entry.usualId;
  return entries.filter(({ origin, spans }) => spans ?? !isStandoff(origin));
}
