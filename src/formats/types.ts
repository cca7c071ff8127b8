import { z } from 'zod';
import type { Warn } from '../errors.js';
import type { InputFormat } from '../text/document.js';
import type { NamedColumns } from './names.js';

export const INPUT_FORMATS = [
  'text',
  'jsonl',
  'conll',
  'anafora',
  'tsv',
  'csv',
  'parquet',
  'brat',
  'lines',
  'fasttext',
] as const satisfies InputFormat[];

/** Where the rows of tables and JSON keep their parts. */
export interface ColumnOptions {
  /** The column or key that holds the text. */
  textColumn?: string | undefined;
  /** The column or key that holds the gold. */
  labelColumn?: string | undefined;
  idColumn?: string | undefined;
  /** Between a table's cells. By default it is told from each file. */
  separator?: string | undefined;
  /** The names of tags or classes that a file has as numbers, from 0. */
  labelNames?: readonly string[] | undefined;
}

/** The options of every call that reads data. */
export interface InputOptions extends ColumnOptions {
  /** By default it is told from each file. */
  inputFormat?: InputFormat | undefined;
}

const name = z.string().trim().min(1);

export const inputShape = {
  inputFormat: z.enum(INPUT_FORMATS).optional(),
  textColumn: name.optional(),
  labelColumn: name.optional(),
  idColumn: name.optional(),
  separator: z
    .string()
    .regex(/^[^"\r\n]$/u, 'expected one character, and no quotation mark or line break')
    .optional(),
  labelNames: z.array(name).min(1).optional(),
};

/** What a reader is told besides its file. */
export interface Reading extends ColumnOptions {
  ignoreLabels: boolean;
  /** The rows are predictions, and so need no text. */
  predicted?: boolean;
  /** A lone column of numbers is let through, for a caller that takes them for labels. */
  loneLabels?: boolean;
  /** These are predictions, and their gold has shown that a text may have several labels. */
  multiLabel?: boolean;
  named: NamedColumns;
  /** Labels that the caller has named, and that are therefore meant as they stand. */
  meant: ReadonlySet<string>;
  signal: AbortSignal | undefined;
  warn: Warn;
}
