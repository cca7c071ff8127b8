// Bytes to text, whole or as lines: from a file, a gzipped file or standard input.
import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { throwIfAborted } from '../errors.js';
import { untilAborted } from '../pace.js';
import { statOf } from '../paths.js';
import { invalid, LIMITS, notFound, tooLarge, wrongOption } from './faults.js';

/** Each read gives the event loop a turn, so this bounds the parsing done between turns. */
const CHUNK_BYTES = 16 * 1024;
/** How much of a file of rows is looked at, to tell its columns. */
export const HEAD_CHARACTERS = 64 * 1024;
export const LINE_BREAK = /\r\n|\n|\r/;
export const STANDARD_INPUT = '-';
export const GZIP_SUFFIX = /\.gz$/i;

const NOT_TEXT =
  'This is not UTF-8 text, or it holds NUL bytes. If it is text in another encoding, such as UTF-16 or Windows-1252, ' +
  'save it as UTF-8 ("CSV UTF-8" in Excel). If it is a binary file, leave it out of the input.';
const NOT_GZIP = 'This is not gzip, or it is damaged or cut short. Copy it again, or drop .gz from its name.';
const TOO_LONG = `A line may have ${LIMITS.lineCharacters} characters. Put each record on a line of its own.`;

export function asReadError(cause: unknown, file: string): unknown {
  const { code = '', syscall } = Object(cause) as NodeJS.ErrnoException;
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') return invalid(NOT_TEXT, { file, cause });
  if (/^Z_\w/.test(code)) return invalid(NOT_GZIP, { file, cause });
  if (syscall === undefined) return cause;
  return code === 'ENOENT' || code === 'ENOTDIR'
    ? notFound('There is no such file or folder. Check the path.', { file })
    : invalid(`Could not read this (${code}). Check the path and its permissions.`, { file, cause });
}

/** Each piece may be overwritten by the next. */
async function* bytesOf(path: string, signal: AbortSignal | undefined): AsyncGenerator<Uint8Array> {
  if (GZIP_SUFFIX.test(path)) {
    const { createGunzip } = await import('node:zlib');
    // The last stream is destroyed with any error, so that reading it throws.
    yield* pipeline(createReadStream(path), createGunzip(), () => undefined);
  } else if (path === STANDARD_INPUT) {
    if (process.stdin.readableDidRead)
      throw wrongOption('Standard input (-) can be read only once. Save it to a file.');
    try {
      yield* untilAborted<Uint8Array>(process.stdin, signal);
    } finally {
      process.stdin.destroy();
    }
  } else {
    const [handle, buffer] = [await open(path), Buffer.allocUnsafe(CHUNK_BYTES)];
    try {
      for (let size; (size = (await handle.read(buffer)).bytesRead) > 0;) yield buffer.subarray(0, size);
    } finally {
      await handle.close();
    }
  }
}

async function* decode(path: string, file: string, signal: AbortSignal | undefined): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  try {
    for await (const bytes of bytesOf(path, signal)) {
      throwIfAborted(signal);
      const chunk = decoder.decode(bytes, { stream: true });
      if (chunk.includes('\0')) throw invalid(NOT_TEXT, { file });
      if (chunk) yield chunk;
    }
    decoder.decode();
  } catch (error) {
    throw asReadError(error, file);
  }
}

export const withoutMark = (text: string) => (text.startsWith('\uFEFF') ? text.slice(1) : text);

/** The start of a text. It is `cut` if more may follow. */
export type Head = { text: string; cut: boolean };
export type Line = { text: string; line: number };

/** The first lines that are not blank, for telling a format. The last is cut short if it is very long. */
export function firstLines({ text, cut }: Head, most = 200): Line[] {
  const lines = text.split(LINE_BREAK).map((each, index) => ({ text: withoutMark(each), line: index + 1 }));
  if (cut && lines.length > 1) lines.pop();
  return lines.filter((line) => line.text.trim()).slice(0, most);
}

/** A text that is read once, piece by piece, with any byte-order mark. It opens on first use. */
export class TextStream {
  /** What messages call it. */
  readonly file: string;
  readonly #chunks: AsyncGenerator<string>;
  #held = '';

  constructor(
    readonly path: string,
    signal?: AbortSignal,
  ) {
    this.file = path === STANDARD_INPUT ? '(standard input)' : path;
    this.#chunks = decode(path, this.file, signal);
  }

  /** At least so many characters, if there are. They are still there to be read, even from a pipe. */
  async peek(characters = CHUNK_BYTES): Promise<Head> {
    while (this.#held.length < characters) {
      const next = await this.#chunks.next();
      if (next.done) break;
      this.#held += next.value;
    }
    return { text: withoutMark(this.#held), cut: this.#held.length >= characters };
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    try {
      if (this.#held) yield this.#held;
      yield* this.#chunks;
    } finally {
      await this.close();
    }
  }

  /** The byte-order mark is no part of the text. */
  async whole(most = LIMITS.documentBytes, advice = 'Split it into files, or give it as JSON Lines.') {
    // A pipe has no size to check beforehand, and that of a gzipped file says little.
    const isLarge = ((await statOf(this.path))?.size ?? 0) > most;
    let text = '';
    for await (const chunk of isLarge ? [] : this) if ((text += chunk).length > most) break;
    if (isLarge || text.length > most)
      throw tooLarge(`This file is read whole, and may have ${most / 2 ** 20} MiB. ${advice}`, this);
    return { text: withoutMark(text), hadMark: text.startsWith('\uFEFF') };
  }

  /** Each read's lines. Files that were joined end to end keep their marks, so each line may start with one. */
  async *batches(): AsyncGenerator<Line[]> {
    let [unfinished, line, afterReturn] = ['', 1, false];
    for await (const chunk of this) {
      const pieces = (afterReturn && chunk.startsWith('\n') ? chunk.slice(1) : chunk).split(LINE_BREAK);
      afterReturn = chunk.endsWith('\r');
      pieces[0] = unfinished + pieces[0];
      if (pieces[0].length > LIMITS.lineCharacters) throw tooLarge(TOO_LONG, { file: this.file, line });
      unfinished = pieces.pop() ?? '';
      yield pieces.map((piece) => ({ text: withoutMark(piece), line: line++ }));
    }
    if (unfinished) yield [{ text: withoutMark(unfinished), line }];
  }

  /** Those that are not blank. */
  async *lines(): AsyncGenerator<Line> {
    for await (const batch of this.batches()) for (const line of batch) if (line.text.trim()) yield line;
  }

  /** Needed only after a `peek` that no reading follows. */
  async close(): Promise<void> {
    await this.#chunks.return(undefined);
  }
}
