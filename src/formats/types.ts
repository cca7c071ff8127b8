import type { Document, InputFormat } from '../text/document.js';

export const INPUT_FORMATS = ['text', 'jsonl', 'conll', 'anafora', 'tsv'] as const satisfies InputFormat[];

export type Warn = (message: string) => void;

/** What a reader is told besides its file. */
export interface Reading {
  ignoreLabels: boolean;
  signal: AbortSignal | undefined;
  warn: Warn;
}

/** A document as its file has it, which may be with no id. */
export type Row = Omit<Document, 'id'> & Partial<Pick<Document, 'id'>>;
