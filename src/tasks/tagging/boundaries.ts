import { throwIfAborted, type Warn } from '../../errors.js';
import { partsOf } from '../../formats/index.js';
import { readBlocks, type Reader } from '../../pipeline/blocks.js';
import type { Document } from '../../text/document.js';
import { OUTSIDE } from '../../text/labels.js';
import { unitsByPart } from './constraints.js';

/** Warns of gold spans that the model cannot find, since its own start and end only where its units do. */
export async function warnOfSpansOffUnits(
  documents: readonly Document[],
  reader: Reader,
  warn: Warn,
  signal?: AbortSignal,
): Promise<void> {
  const [starts, ends] = [new Set<number>(), new Set<number>()];
  const counts = { all: 0, off: 0 };
  let first: Document['origin'] | undefined;
  for await (const block of readBlocks(
    documents.filter(({ spans }) => spans?.length),
    reader,
  )) {
    throwIfAborted(signal);
    for (const [index, { document, ranges }] of [...unitsByPart(block)].entries()) {
      for (const { start, end } of ranges) {
        starts.add(start);
        ends.add(end);
      }
      if (!block.parts[index].last) continue;
      const spans = (document.spans ?? []).filter(({ label }) => label !== OUTSIDE);
      const off = spans.filter((span) =>
        partsOf(span).some(({ start, end }) => !starts.has(start) || !ends.has(end)),
      );
      counts.all += spans.length;
      counts.off += off.length;
      if (off.length > 0) first ??= document.origin;
      starts.clear();
      ends.clear();
    }
  }
  if (!first) return;
  const place =
    first.file === undefined ? '' : `, the first in ${[first.file, first.line].filter(Boolean).join(':')}`;
  warn(
    `${counts.off} of ${counts.all} gold spans start or end inside one of the model's ` +
      `${String(reader.units)}, or on white ` +
      `space${place}. The model cannot find them as they are. If there are many, check the offsets.`,
  );
}
