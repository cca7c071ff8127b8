import type { Suggestion } from '../text/document.js';
import { Offsets } from '../text/offsets.js';
import { rangeFromIndices, spansFromIndices } from './gold/ranges.js';
import { formatSheet } from './table/sheet.js';
import { formatTasks } from './tools/label-studio-tasks.js';

export const SUGGESTION_FORMATS = ['jsonl', 'csv', 'label-studio'] as const;
type SuggestionFormat = (typeof SUGGESTION_FORMATS)[number];

/** A suggestion, with where its text starts in its document as files count: in code points. */
export interface PlacedSuggestion extends Suggestion {
  sourceOffset: number;
}

function* formatLines(rows: readonly PlacedSuggestion[]): Generator<string> {
  for (const { id, text, target, source, sourceOffset, suggested } of rows) {
    const offsets = new Offsets(text);
    const row = {
      id,
      text,
      target: target && rangeFromIndices(target, offsets),
      source: { id: source.id, start: sourceOffset },
      suggested: 'spans' in suggested ? { spans: spansFromIndices(suggested.spans, offsets) } : suggested,
    };
    yield `${JSON.stringify(row)}\n`;
  }
}

/** A file's text, in whole lines. */
export function formatSuggestions(
  rows: readonly PlacedSuggestion[],
  format: SuggestionFormat,
): Iterable<string> {
  return { jsonl: formatLines, csv: formatSheet, 'label-studio': formatTasks }[format](rows);
}
