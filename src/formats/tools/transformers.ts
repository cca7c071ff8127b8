// What the pipelines of transformers return.
import { type Fields, isFields } from '../gold/entry.js';
import { EntityCollector, parseTag } from '../tags.js';

type Piece = Record<'index' | 'start' | 'end', number> & { entity: string };

const isPiece = (item: unknown): item is Piece =>
  isFields(item) &&
  typeof item.entity === 'string' &&
  [item.index, item.start, item.end].every((value) => typeof value === 'number');

/** With no aggregation there is a tag for each piece that is not O. Other lists stay as they are. */
export function aggregated(spans: unknown[]): unknown[] {
  if (!spans.every(isPiece)) return spans;
  const entities = new EntityCollector();
  for (const [at, piece] of spans.entries()) {
    const earlier = at > 0 && spans[at - 1].index + 1 === piece.index ? spans[at - 1] : undefined;
    const tag = parseTag(piece.entity);
    if (!earlier) entities.add(piece, undefined);
    // The later pieces of a word repeat its tag, B- included.
    entities.add(piece, tag && { ...tag, opens: tag.opens && earlier?.end !== piece.start });
  }
  return entities.spans;
}

/** One input's result is a bare list: of entities, or of classes with their scores. */
export function fromBareList(list: unknown[]): Fields | undefined {
  if (!list.every(isFields)) return undefined;
  if (list.every((item) => 'start' in item)) return { spans: list };
  if (!list.every(({ label, score }) => typeof label === 'string' && typeof score === 'number'))
    return undefined;
  const scores = Object.fromEntries(list.map(({ label, score }) => [String(label), score]));
  return { label: list.length > 1 ? scores : [list[0].label] };
}
