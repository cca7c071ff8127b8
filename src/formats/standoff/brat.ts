// brat's standoff format: DOC.txt, and its entities in DOC.ann.
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { AcclimateError, type Place } from '../../errors.js';
import type { Document, LabelledSpan, Range } from '../../text/document.js';
import { Offsets } from '../../text/offsets.js';
import { safeNames } from './anafora-layout.js';
import { readLines, readText } from '../lines/decode.js';
import { emptyRange, rangeFromIndices, rangeToIndices, spanOf } from '../gold/ranges.js';
import { storable, writeDocumentFile, writeToFile } from '../sinks.js';
import { TextStream } from '../stream.js';
import type { Reading, Row } from '../types.js';

interface Entity {
  label: string;
  parts: Range[];
  /** What the file says that the parts cover. */
  quoted: string;
  name: string;
  place: Place;
}

const ENTITY = /^(T\S{0,30})\s+(\S+) +(\d+ +\d+(?:; *\d+ +\d+){0,1000})(?:\s(.*))?$/s;
/** Relations, events, attributes, normalisations, notes and equivalences. */
const OTHER_KINDS = /^([REAMN]\d|[#*])/;

async function readEntities(stream: TextStream): Promise<Entity[]> {
  const entities: Entity[] = [];
  for await (const { text, line } of readLines(stream)) {
    if (!text.trim() || OTHER_KINDS.test(text.trimStart())) continue;
    const place = { file: stream.file, line };
    const match = ENTITY.exec(text.trimStart());
    if (!match) {
      const message =
        'This is not a brat annotation. An entity is T1<TAB>LABEL START END<TAB>text, on one line.';
      throw new AcclimateError('INPUT_INVALID', message, place);
    }
    const parts = match[3].split(';').map((part) => {
      const [start, end] = part.trim().split(/ +/).map(Number);
      return { start, end };
    });
    const name = /^T\d+$/.test(match[1]) ? `The entity ${match[1]}` : 'This entity';
    entities.push({ label: match[2], parts, quoted: match.at(4) ?? '', name, place });
  }
  return entities;
}

const plain = (text: string) => text.replace(/\s+/g, ' ').trim();

/** brat cuts an entity at each line break. */
function joinedAcrossLines(parts: Range[], text: string): Range[] {
  const joined: Range[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    const gap = last ? text.slice(last.end, part.start) : '';
    if (last && /[\r\n]/.test(gap) && !gap.trim()) last.end = part.end;
    else joined.push({ ...part });
  }
  return joined;
}

/**
 * Offsets are code points. But files change their line ends and byte-order mark on the way, and browsers
 * count an emoji as two, so the count that fits the entities' own text is taken.
 */
function placeEntities(
  entities: Entity[],
  text: string,
  hadMark: boolean,
  warn: Reading['warn'],
): LabelledSpan[] {
  const counts = (['codePoint', 'anafora', 'index'] as const).flatMap((unit) => {
    const offsets = new Offsets(text, unit);
    return (hadMark ? [1, 0] : [0]).map((shift) => {
      const moved = ({ start, end }: Range) => ({ start: Math.max(0, start - shift), end: end - shift });
      const covered = ({ start, end }: Range) => text.slice(offsets.toIndex(start), offsets.toIndex(end));
      const misfits = entities.filter(
        ({ parts, quoted }) =>
          plain(quoted) && plain(parts.map(moved).map(covered).join(' ')) !== plain(quoted),
      );
      return { offsets, moved, misfits };
    });
  });
  const { offsets, moved, misfits } = counts.reduce((best, count) =>
    count.misfits.length < best.misfits.length ? count : best,
  );
  const spans = entities.map(({ parts, label, name, place }) => {
    const placed = parts.map((part) => rangeToIndices(moved(part), offsets, name, place));
    if (placed.every(({ start, end }) => start === end)) throw emptyRange(name, place);
    return spanOf(joinedAcrossLines(placed, text), label);
  });
  if (misfits.length > 0) {
    const { file, line } = misfits[0].place;
    warn(
      `${String(file)}:${String(line)}: The text of ${misfits.length} of ${entities.length} entities ` +
        'is not what their offsets cover. Check that the .txt file, line ends included, is the one that was annotated.',
    );
  }
  return spans;
}

export async function readBrat(
  stream: TextStream,
  annFile: string | undefined,
  reading: Reading,
): Promise<Row> {
  const { text, hadMark } = await readText(stream);
  const row: Row = { text, origin: { file: stream.file, format: 'brat' } };
  if (reading.ignoreLabels || annFile === undefined) return row;
  const entities = await readEntities(new TextStream(annFile, reading.signal));
  return { ...row, spans: placeEntities(entities, text, hadMark, reading.warn) };
}

/** The path of a document's two files, without their extension. */
export const bratPathOf = (id: string | number) => safeNames(String(id).replace(/\.txt$/i, '')).join('/');

function* formatEntities({ text }: Document, spans: LabelledSpan[]): Generator<string> {
  const offsets = new Offsets(text);
  for (const [index, { start, end, label }] of spans.entries()) {
    if (!/^\S+$/.test(label))
      throw new AcclimateError(
        'OPTION_INVALID',
        'A label holds white space, which brat cannot store. Use --format jsonl.',
      );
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

export async function writeBrat(
  root: string,
  rows: AsyncIterable<{ document: Document; spans: LabelledSpan[] }>,
): Promise<void> {
  const labels = new Set<string>();
  for await (const { document, spans } of rows) {
    const path = join(root, bratPathOf(document.id));
    await mkdir(dirname(path), { recursive: true });
    await writeDocumentFile(`${path}.txt`, [storable(document.text, 'brat')], document);
    await writeDocumentFile(`${path}.ann`, formatEntities(document, spans), document);
    for (const { label } of spans) labels.add(label);
  }
  const types = [...labels].sort().map((label) => `${label}\n`);
  await writeToFile(join(root, CONFIGURATION), [
    SIGNATURE,
    '[entities]\n',
    ...types,
    '[relations]\n[events]\n[attributes]\n',
  ]);
}

/** A corpus has the same files, so only the signature tells an earlier output. */
export async function isBratOutput(folder: string): Promise<boolean> {
  return (await readFile(join(folder, CONFIGURATION), 'utf8')).startsWith(SIGNATURE);
}
