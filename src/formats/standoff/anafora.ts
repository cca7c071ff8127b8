import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Document, LabelledSpan } from '../../text/document.js';
import { Offsets } from '../../text/offsets.js';
import { chooseAnnotations, foldersOf, SYSTEM_SUFFIX } from './anafora-layout.js';
import { formatEntities, readEntities } from './anafora-xml.js';
import { readText } from '../lines/decode.js';
import { pacer } from '../pace.js';
import { partsOf, rangeFromIndices, rangeToIndices, spanOf } from '../gold/ranges.js';
import { writeDocumentFile } from '../sinks.js';
import { TextStream } from '../stream.js';
import type { Reading, Row } from '../types.js';

/** The text in `file`, with the gold of one of its XML files if it has any. */
export async function readAnafora(
  file: string,
  xmlFiles: readonly string[],
  { ignoreLabels, signal, warn }: Reading,
): Promise<Row> {
  const { text, hadMark } = await readText(new TextStream(file, signal));
  const row: Row = { text, origin: { file, format: 'anafora' } };
  if (ignoreLabels || xmlFiles.length === 0) return row;
  if (hadMark) {
    warn(
      `${file}: This text starts with a byte-order mark, and its gold offsets were counted from after it. ` +
        'If the annotation tool counted the mark, replace it with a space.',
    );
  }
  const offsets = new Offsets(text, 'anafora');
  const pace = pacer(signal);
  row.spans = [];
  const entities = await readEntities(chooseAnnotations(xmlFiles, 'gold'), signal);
  for (const { parts, label, name, place } of entities) {
    const placed = parts.map((part) => rangeToIndices(part, offsets, name, place));
    row.spans.push(spanOf(placed, label));
    await pace();
  }
  return row;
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
