import { type OpenSpan, OUTSIDE } from '../../text/labels.js';
import type { Hint, Hints } from '../hints.js';

/** A match replaces the spans that it touches, unless one of a type that it allows holds it. `spans` are in order. */
export function correctSpans(
  hints: Hints,
  text: string,
  spans: readonly OpenSpan[],
  onMatch: (hint: Hint) => void,
): OpenSpan[] {
  const result: OpenSpan[] = [];
  let next = 0;
  for (const { start, end, value: hint } of hints.find(text)) {
    onMatch(hint);
    while (next < spans.length && spans[next].end <= start) result.push(spans[next++]);
    const first = spans.at(next);
    const holds = first !== undefined && first.start <= start && first.end >= end;
    const longer = holds && first.end - first.start > end - start;
    // "Never an entity" is said of the phrase, and not of a longer name that has it inside.
    if (holds && (hint.labels.includes(first.label) || (longer && hint.labels.includes(OUTSIDE)))) continue;
    while (next < spans.length && spans[next].start < end) next++;
    result.push({ start, end, label: hint.labels[0], alternatives: hint.labels });
  }
  return result.concat(spans.slice(next));
}
