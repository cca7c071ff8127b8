import type { Range } from '../text/document.js';

/** In pieces. A tagger that learned from sentences misses names in longer windows: docs/results.md has the figures. */
export const TAGGER_WINDOW = 128;

/** A run of pieces. Each piece is owned by the one window in which it has the most context. */
export interface Window extends Range {
  owned: Range;
}

/** Covers `length` pieces with windows of at most `capacity`, which overlap by at least a quarter. */
export function cutWindows(length: number, capacity: number): Window[] {
  if (length <= capacity) return [{ start: 0, end: length, owned: { start: 0, end: length } }];
  const steps = Math.ceil((length - capacity) / Math.ceil(capacity * 0.75));
  const startOf = (index: number) => Math.round(((length - capacity) * index) / steps);
  const cutBefore = (index: number) => Math.floor((startOf(index - 1) + capacity + startOf(index)) / 2);
  return Array.from({ length: steps + 1 }, (_, index) => ({
    start: startOf(index),
    end: startOf(index) + capacity,
    owned: {
      start: index === 0 ? 0 : cutBefore(index),
      end: index === steps ? length : cutBefore(index + 1),
    },
  }));
}

/** The one window with `focus` in its middle. A focus that is itself too long is cut into windows. */
export function windowsAround(focus: Range, length: number, capacity: number): Range[] {
  const spare = capacity - (focus.end - focus.start);
  if (spare < 0) {
    const inside = cutWindows(focus.end - focus.start, capacity);
    return inside.map(({ start, end }) => ({ start: focus.start + start, end: focus.start + end }));
  }
  const start = Math.max(0, Math.min(focus.start - Math.floor(spare / 2), length - capacity));
  return [{ start, end: Math.min(length, start + capacity) }];
}
