import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Document, LabelledSpan } from '../../text/document.js';
import { Offsets } from '../../text/offsets.js';
import type { Entry } from '../gold/entry.js';
import { COUNTS, partsOf, rangeFromIndices, spanOf } from '../gold/ranges.js';
import { readText } from '../lines/decode.js';
import { writeDocumentFile } from '../sinks.js';
import { TextStream } from '../stream.js';
import type { Reading } from '../types.js';
import { chooseAnnotations, foldersOf, SYSTEM_SUFFIX } from './anafora-layout.js';
import { formatEntities, readEntities } from './anafora-xml.js';

/** Tools differ on whether a byte-order mark counts. */
const AFTER_A_MARK = [...COUNTS.anafora, { ...COUNTS.anafora[0], shift: 1 }];

/** The text in `file`, with the gold of one of its XML files if it has any. Predictions need no text. */
export async function readAnafora(
  file: string,
  xmlFiles: readonly string[],
  { ignoreLabels, predicted, signal }: Reading,
): Promise<Entry> {
  const entry: Entry = { counts: COUNTS.anafora, origin: { file, format: 'anafora' } };
  if (!predicted) {
    const { text, hadMark } = await readText(new TextStream(file, signal));
    entry.text = text;
    if (hadMark) entry.counts = AFTER_A_MARK;
  }
  if (ignoreLabels || xmlFiles.length === 0) return entry;
  const xml = chooseAnnotations(xmlFiles, predicted ? 'system' : 'gold');
  if (predicted) entry.origin.file = xml;
  if (xml.endsWith(SYSTEM_SUFFIX)) entry.origin.predicted = true;
  const entities = await readEntities(xml, signal);
  return {
    ...entry,
    spans: entities.map(({ parts, label, ...rest }) => ({ ...spanOf(parts, label), ...rest })),
  };
}

export async function writeAnafora(root: string, document: Document, spans: LabelledSpan[]): Promise<void> {
  const offsets = new Offsets(document.text, 'anafora');
  const entities = spans.map((span) => ({
    parts: partsOf(span).map((part) => rangeFromIndices(part, offsets)),
    label: span.label,
  }));
  const folders = foldersOf(document.id);
  const name = folders[folders.length - 1];
  const folder = join(root, ...folders);
  await mkdir(folder, { recursive: true });
  await writeDocumentFile(join(folder, name + SYSTEM_SUFFIX), formatEntities(name, entities), document);
}

/** Whether a folder holds only what `writeAnafora` writes. A corpus has the same layout of folders. */
export async function holdsOnlyPredictions(folder: string): Promise<boolean> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const ours = entry.isDirectory()
      ? await holdsOnlyPredictions(join(folder, entry.name))
      : entry.name.endsWith(SYSTEM_SUFFIX) || entry.name === '.DS_Store';
    if (!ours) return false;
  }
  return true;
}
