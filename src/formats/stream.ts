// Bytes to text: from a file, a gzipped file or standard input.
import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { AcclimateError, throwIfAborted } from '../errors.js';
import { untilAborted } from '../pace.js';

/** Each read gives the event loop a turn, so this bounds the parsing done between turns. */
const CHUNK_BYTES = 16 * 1024;

export const STANDARD_INPUT = '-';
export const GZIP_SUFFIX = /\.gz$/i;

export function asReadError(error: unknown, file: string): unknown {
  if (typeof error !== 'object' || error === null || !('code' in error)) return error;
  const code = String(error.code);
  if (code.startsWith('Z_')) {
    const message =
      'This is not gzip, or it is damaged or cut short. Copy it again, or drop .gz from its name.';
    return new AcclimateError('INPUT_INVALID', message, { file, cause: error });
  }
  if (!('syscall' in error)) return error;
  if (code === 'ENOENT' || code === 'ENOTDIR') {
    const message = 'There is no such file or folder. Check the path.';
    return new AcclimateError('INPUT_NOT_FOUND', message, { file });
  }
  const message = `Could not read this (${code}). Check the path and its permissions.`;
  return new AcclimateError('INPUT_INVALID', message, { file, cause: error });
}

function notText(file: string, cause?: unknown): AcclimateError {
  const message =
    'This is not UTF-8 text, or it holds NUL bytes. If it is text in another encoding, such as UTF-16 or Windows-1252, ' +
    'save it as UTF-8 ("CSV UTF-8" in Excel). If it is a binary file, leave it out of the input.';
  return new AcclimateError('INPUT_INVALID', message, { file, cause });
}

/** Each piece is overwritten by the next. */
async function* fileBytes(path: string): AsyncGenerator<Uint8Array> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const handle = await open(path);
  try {
    for (;;) {
      const { bytesRead } = await handle.read(buffer, 0, CHUNK_BYTES, null);
      if (bytesRead === 0) return;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await handle.close();
  }
}

async function* bytesOf(path: string, signal: AbortSignal | undefined): AsyncGenerator<Uint8Array> {
  if (path === STANDARD_INPUT) {
    if (process.stdin.readableDidRead)
      throw new AcclimateError(
        'OPTION_INVALID',
        'Standard input (-) can be read only once. Save it to a file.',
      );
    try {
      yield* untilAborted<Uint8Array>(process.stdin, signal);
    } finally {
      process.stdin.destroy();
    }
  } else if (GZIP_SUFFIX.test(path)) {
    const { createGunzip } = await import('node:zlib');
    // The last stream is destroyed with any error, so that reading it throws.
    yield* pipeline(createReadStream(path), createGunzip(), () => undefined);
  } else {
    yield* fileBytes(path);
  }
}

async function* decode(path: string, file: string, signal: AbortSignal | undefined): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  const textOf = (bytes?: Uint8Array) => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch (error) {
      throw notText(file, error);
    }
  };
  try {
    for await (const bytes of bytesOf(path, signal)) {
      throwIfAborted(signal);
      const chunk = textOf(bytes);
      if (chunk.includes('\0')) throw notText(file);
      if (chunk) yield chunk;
    }
    textOf();
  } catch (error) {
    throw asReadError(error, file);
  }
}

export const withoutMark = (text: string) => (text.startsWith('\uFEFF') ? text.slice(1) : text);

/** The start of a text. */
export interface Head {
  text: string;
  /** Whether more may follow. */
  cut: boolean;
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

  /** Needed only after a `peek` that no reading follows. */
  async close(): Promise<void> {
    await this.#chunks.return(undefined);
  }
}
