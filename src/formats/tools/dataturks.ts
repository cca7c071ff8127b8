import { isFields, isList } from '../gold/entry.js';
import { fromLabel, type Tool } from '../gold/fields.js';

/** A point's end is its last character. */
function spansOf(item: unknown): unknown[] {
  if (!isFields(item) || !isList(item.points)) return [item];
  const labels = [item.label].flat();
  return item.points.map((point) =>
    isFields(point) && typeof point.end === 'number' ? { ...point, end: point.end + 1, labels } : point,
  );
}

export const dataturks: Tool = {
  wrote: ({ content, annotation }) => typeof content === 'string' && typeof annotation === 'object',
  annotations({ annotation }) {
    if (isList(annotation)) return [{ spans: annotation.flatMap(spansOf) }];
    return isFields(annotation) ? [fromLabel(annotation.labels ?? annotation.label)] : [];
  },
};
