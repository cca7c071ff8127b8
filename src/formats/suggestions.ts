import type { Suggestion } from '../text/document.js';
import { formatJsonl } from './jsonl.js';
import { formatSheet } from './table/sheet.js';
import { formatTasks } from './tools/label-studio-tasks.js';

export const SUGGESTION_FORMATS = ['jsonl', 'csv', 'label-studio'] as const;
type SuggestionFormat = (typeof SUGGESTION_FORMATS)[number];

/** A suggestion, with where its text starts in its document as files count: in code points. */
export type PlacedSuggestion = Suggestion & { sourceOffset: number };

/** A file's text, in whole lines. */
export function formatSuggestions(rows: PlacedSuggestion[], format: SuggestionFormat): Iterable<string> {
  if (format !== 'jsonl') return format === 'csv' ? formatSheet(rows) : formatTasks(rows);
  return rows.map((row) => formatJsonl(row, row.suggested, { id: row.source.id, start: row.sourceOffset }));
}
