// brat's standoff format: DOC.txt, and its entities in DOC.ann.
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Document, LabelledSpan } from '../../text/document.js';
import { Offsets } from '../../text/offsets.js';
import { invalid, unstorable } from '../faults.js';
import type { Entry, GivenSpan } from '../gold/entry.js';
import { COUNTS, rangeFromIndices, spanOf } from '../gold/ranges.js';
import type { Reading } from '../options.js';
import { storable, writeDocumentFile, writeToFile } from '../sinks.js';
import { TextStream } from '../stream.js';
import { bratPathOf } from './layout.js';

const ENTITY = /^(T\S{0,30})\s+(\S+) +(\d+ +\d+(?:; *\d+ +\d+){0,1000})(?:\s(.*))?$/s;
/** Relations, events, attributes, normalisations, notes and equivalences. */
const OTHER_KINDS = /^([REAMN]\d|[#*])/;
const NOT_BRAT = 'This is not a brat annotation. An entity is T1<TAB>LABEL START END<TAB>text, on one line.';

async function readEntities(stream: TextStream): Promise<GivenSpan[]> {
  const entities: GivenSpan[] = [];
  for await (const { text, line } of stream.lines()) {
    if (OTHER_KINDS.test(text.trimStart())) continue;
    const place = { file: stream.file, line };
    const match = ENTITY.exec(text.trimStart());
    if (!match) throw invalid(NOT_BRAT, place);
    const pairs = match[3].split(';').map((part) => part.trim().split(/ +/).map(Number));
    const parts = pairs.map(([start, end]) => ({ start, end }));
    const name = /^T\d+$/.test(match[1]) ? `The entity ${match[1]}` : 'This entity';
    entities.push({ ...spanOf(parts, match[2]), text: match.at(4), name, place });
  }
  return entities;
}

/** Files change their line ends and byte-order mark on the way, and browsers count an emoji as two. */
const AFTER_A_MARK = COUNTS.python.flatMap((count) => [{ ...count, shift: 1 }, count]);

export async function readBrat(stream: TextStream, ann: string | undefined, reading: Reading) {
  const { text, hadMark } = await stream.whole();
  const counts = hadMark ? AFTER_A_MARK : COUNTS.python;
  const entry: Entry = { text, counts, origin: { file: stream.file, format: 'brat' } };
  if (reading.ignoreLabels || ann === undefined) return entry;
  if (await isBratOutput(dirname(ann)).catch(() => false)) entry.origin.predicted = true;
  return { ...entry, spans: await readEntities(new TextStream(ann, reading.signal)) };
}

function* formatEntities({ text }: Document, spans: LabelledSpan[]): Generator<string> {
  const offsets = new Offsets(text);
  for (const [index, { start, end, label }] of spans.entries()) {
    if (!/^\S+$/.test(label)) throw unstorable('A label holds white space', 'brat');
    const lines = [...text.slice(start, end).matchAll(/[^\r\n]+/g)];
    const parts = lines.map((line) =>
      rangeFromIndices({ start: start + line.index, end: start + line.index + line[0].length }, offsets),
    );
    const extent = parts.map((part) => `${part.start} ${part.end}`).join(';');
    yield `T${index + 1}\t${label} ${extent}\t${lines.map(([line]) => line).join(' ')}\n`;
  }
}

const CONFIGURATION = 'annotation.conf';
const SIGNATURE = '# Predictions, written by acclimate.\n';

export async function writeBrat(root: string, rows: AsyncIterable<[Document, LabelledSpan[]]>) {
  const labels = new Set<string>();
  for await (const [document, spans] of rows) {
    const path = join(root, bratPathOf(document.id));
    await writeDocumentFile(`${path}.txt`, [storable(document.text, 'brat')], document);
    await writeDocumentFile(`${path}.ann`, formatEntities(document, spans), document);
    for (const { label } of spans) labels.add(label);
  }
  const types = [...labels].sort().map((label) => `${label}\n`);
  const sections = `[entities]\n${types.join('')}[relations]\n[events]\n[attributes]\n`;
  await writeToFile(join(root, CONFIGURATION), [SIGNATURE, sections]);
}

/** A corpus has the same files, so only the signature tells an earlier output. */
export async function isBratOutput(folder: string): Promise<boolean> {
  return (await readFile(join(folder, CONFIGURATION), 'utf8')).startsWith(SIGNATURE);
}
