import { createWriteStream } from 'node:fs';
import { mkdir, open, writeFile } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { AcclimateError, messageOf } from '../errors.js';
import { type Placing, writeWhole } from '../output.js';
import type { Document } from '../text/document.js';
import { invalid, unstorable, wrongOption } from './faults.js';
import { GZIP_SUFFIX } from './stream.js';

type Pieces = Iterable<string> | AsyncIterable<string>;

/** Waits for each write, so that a slow reader holds back the work. A reader that leaves ends it quietly. */
export async function writeToStdout(pieces: Pieces): Promise<void> {
  // A failed write is also emitted as an event, later, which would be fatal with no listener.
  const ignore = () => {};
  let failure: NodeJS.ErrnoException | null | undefined;
  process.stdout.once('error', ignore);
  try {
    for await (const piece of pieces) {
      failure = await new Promise<Error | null | undefined>((done) => process.stdout.write(piece, done));
      if (failure) break;
    }
  } finally {
    if (!failure) process.stdout.off('error', ignore);
  }
  if (failure && failure.code !== 'EPIPE') {
    const message = `Could not write to standard output (${messageOf(failure)}). Check where it leads.`;
    throw new AcclimateError('WRITE_FAILED', message, { cause: failure });
  }
}

const BATCH_CHARACTERS = 64 * 1024;

async function* batched(pieces: Pieces): AsyncGenerator<string> {
  let batch = '';
  for await (const piece of pieces) {
    if ((batch += piece).length < BATCH_CHARACTERS) continue;
    yield batch;
    batch = '';
  }
  yield batch;
}

/** Makes a new file. It is closed by the time this fails, so that the caller can remove it. */
export const writeToFile = (file: string, pieces: Pieces) => writeFile(file, batched(pieces), { flag: 'wx' });

/** A file that is named by its document's id. */
export async function writeDocumentFile(file: string, pieces: Pieces, { origin }: Document): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeToFile(file, pieces).catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    const remedy = 'Give each document its own id, or use --format jsonl.';
    throw invalid(`This document's id gives the same file name as an earlier one's. ${remedy}`, origin);
  });
}

async function writeGzipped(file: string, pieces: Pieces): Promise<void> {
  const { createGzip } = await import('node:zlib');
  await pipeline(pieces, createGzip(), createWriteStream('', { fd: await open(file, 'wx') }));
}

export interface Destination extends Placing {
  /** Standard output if absent. */
  output?: string | undefined;
  overwrite?: boolean | undefined;
}

/** A file appears whole or not at all, and is gzipped if its name says so. */
export async function writePieces(pieces: Pieces, destination: Destination): Promise<void> {
  const { output } = destination;
  if (output === undefined) return writeToStdout(pieces);
  const write = GZIP_SUFFIX.test(output) ? writeGzipped : writeToFile;
  await writeWhole(output, { ...destination, kind: 'file' }, (temporary) => write(temporary, pieces));
}

/** JSON Lines under such a name would not open. */
const MISLEADING = /^\.(parquet|xlsx?|ods|tsv|conll|ann|xml)$/;

/** The one of `formats` that is the output's extension, or else JSON Lines. */
export function formatByName<Format extends string>(output: string | undefined, formats: readonly Format[]) {
  const extension = extname(output?.replace(GZIP_SUFFIX, '') ?? '').toLowerCase();
  const named = formats.find((format) => extension === `.${format}`);
  if (named) return named;
  if (!MISLEADING.test(extension)) return 'jsonl' as const;
  const others = ['jsonl', ...formats].map((format) => `.${format}`).join(', ');
  throw wrongOption(`This command writes no ${extension} files. Use one of ${others}.`);
}

/** Only JSON can hold a NUL or half of a surrogate pair. */
export function storable(text: string, format: string): string {
  if (/[\0\p{Cs}]/u.test(text)) throw unstorable('A text holds a character', format);
  return text;
}
