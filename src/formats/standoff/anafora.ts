import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Document, LabelledSpan } from '../../text/document.js';
import { Offsets } from '../../text/offsets.js';
import { invalid } from '../faults.js';
import type { Entry } from '../gold/entry.js';
import { type Count, partsOf, rangeFromIndices } from '../gold/ranges.js';
import { preferring } from '../lists.js';
import type { Reading } from '../options.js';
import { writeDocumentFile } from '../sinks.js';
import type { TextStream } from '../stream.js';
import { formatEntities, readEntities } from './anafora-xml.js';
import { foldersOf } from './layout.js';

const SYSTEM_SUFFIX = '.TimeNorm.system.completed.xml';
const COUNTS: Count[] = [{ unit: 'anafora' }];
/** Tools differ on whether a byte-order mark counts. */
const AFTER_A_MARK: Count[] = [...COUNTS, { unit: 'anafora', shift: 1 }];

/** Of a document's XML files, the one by `annotator`, and then the completed one. */
function chooseAnnotations(files: string[], annotator: 'gold' | 'system'): string {
  const has = (word: string) => (file: string) => basename(file).toLowerCase().includes(`.${word}.`);
  const chosen = preferring(files, has(annotator), has('completed'));
  if (chosen.length === 1) return chosen[0];
  const message =
    `This document has ${files.length} XML files, and no one of them stands out as "${annotator}" and "completed". ` +
    'Keep one beside the text, or give that file itself as the input.';
  throw invalid(message, { file: chosen[0] });
}

/** A text, with the gold of one of its XML files if it has any. Predictions need no text. */
export async function readAnafora(stream: TextStream, xmlFiles: string[], reading: Reading): Promise<Entry> {
  const { ignoreLabels, predicted, signal } = reading;
  const { text, hadMark } = predicted ? {} : await stream.whole();
  const entry: Entry = {
    text,
    counts: hadMark ? AFTER_A_MARK : COUNTS,
    origin: { file: stream.file, format: 'anafora' },
  };
  if (ignoreLabels || xmlFiles.length === 0) return entry;
  const xml = chooseAnnotations(xmlFiles, predicted ? 'system' : 'gold');
  if (predicted) entry.origin.file = xml;
  if (xml.endsWith(SYSTEM_SUFFIX)) entry.origin.predicted = true;
  return { ...entry, spans: await readEntities(xml, signal) };
}

export async function writeAnafora(root: string, document: Document, spans: LabelledSpan[]): Promise<void> {
  const offsets = new Offsets(document.text, 'anafora');
  const entities = spans.map((span) => ({
    parts: partsOf(span).map((part) => rangeFromIndices(part, offsets)),
    label: span.label,
  }));
  const folders = foldersOf(document.id);
  const name = folders[folders.length - 1];
  const file = join(root, ...folders, name + SYSTEM_SUFFIX);
  await writeDocumentFile(file, formatEntities(name, entities), document);
}

/** Whether a folder holds only what `writeAnafora` writes. A corpus has the same layout of folders. */
export async function holdsOnlyPredictions(folder: string): Promise<boolean> {
  const entries = await readdir(folder, { withFileTypes: true, recursive: true });
  const files = entries.filter((entry) => !entry.isDirectory());
  return files.every(({ name }) => name.endsWith(SYSTEM_SUFFIX) || name === '.DS_Store');
}
