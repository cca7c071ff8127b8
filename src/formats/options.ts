import { z } from 'zod';
import { emitWarning, type Warn } from '../errors.js';
import { pacer } from '../pace.js';
import type { InputFormat } from '../text/document.js';
import { NamedColumns } from './names.js';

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

/** The options of every call that reads data. */
export interface InputOptions {
  /** By default it is told from each file. */
  inputFormat?: InputFormat | undefined;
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

const name = z.string().trim().min(1);
const separator = z
  .string()
  .regex(/^[^"\r\n]$/u, 'expected one character, and no quotation mark or line break');

export const inputShape = {
  inputFormat: z.enum(INPUT_FORMATS).optional(),
  textColumn: name.optional(),
  labelColumn: name.optional(),
  idColumn: name.optional(),
  separator: separator.optional(),
  labelNames: z.array(name).min(1).optional(),
};

export interface ReadOptions extends Omit<InputOptions, 'inputFormat'> {
  format?: InputFormat | undefined;
  /** Gold is never read: Anafora XML is not opened, and bad gold is no error. */
  ignoreLabels?: boolean | undefined;
  /** A lone column of numbers is let through, for a caller that takes them for labels. */
  loneLabels?: boolean;
  /** The rows are predictions, and so need no text. */
  predicted?: boolean;
  /** Their gold has shown that a text may have several labels. */
  multiLabel?: boolean;
  /** Labels that the caller has named, and that are therefore meant as they stand. */
  meant?: ReadonlySet<string>;
  /** Shared by a call's readings. That of text without labels comes last and checks it, or else the caller does. */
  named?: NamedColumns;
  signal?: AbortSignal | undefined;
  /** Told of files that were left out, and the like. By default these are process warnings. */
  onWarning?: Warn | undefined;
}

interface CallOptions extends InputOptions, Pick<ReadOptions, 'signal'> {
  labelMap?: Record<string, string> | undefined;
  ignore?: string[] | undefined;
}

/** Those of a call's options that say how its data is read. */
export function readOptionsOf(options: CallOptions): ReadOptions & Pick<Reading, 'named' | 'meant'> {
  const { inputFormat: format, textColumn, labelColumn, idColumn, separator, labelNames, signal } = options;
  const meant = new Set([Object.keys(options.labelMap ?? {}), options.ignore ?? [], labelNames ?? []].flat());
  const named = new NamedColumns(options);
  return { format, textColumn, labelColumn, idColumn, separator, labelNames, signal, meant, named };
}

/** What a reader is told besides its file. */
export type Reading = ReturnType<typeof readingOf>;

export function readingOf(options: ReadOptions) {
  const { named = new NamedColumns(options), meant = new Set<string>(), onWarning = emitWarning } = options;
  return { ...options, named, meant, warn: onWarning, pace: pacer(options.signal) };
}
