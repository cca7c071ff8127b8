import { open, stat } from 'node:fs/promises';
import { AcclimateError, throwIfAborted } from '../errors.js';
import { LIMITS } from './limits.js';

/** Each read gives the event loop a turn, so this bounds the parsing done between turns. */
const CHUNK_BYTES = 16 * 1024;
const HEAD_LINES = 200;
const LINE_BREAK = /\r\n|\n|\r/;

export interface Line {
  text: string;
  /** Counted from 1. */
  line: number;
}

export function asReadError(error: unknown, file: string): unknown {
  if (typeof error !== 'object' || error === null || !('syscall' in error && 'code' in error)) return error;
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR') {
    return new AcclimateError('INPUT_NOT_FOUND', 'There is no such file or folder. Check the path.', {
      file,
    });
  }
  const message = `Could not read this (${String(error.code)}). Check the path and its permissions.`;
  return new AcclimateError('INPUT_INVALID', message, { file, cause: error });
}

function notText(file: string, cause?: unknown): AcclimateError {
  const message =
    'This is not UTF-8 text, or it holds NUL bytes. If it is text in another encoding, such as UTF-16 or Windows-1252, save it as ' +
    'UTF-8. If it is a binary file, leave it out of the input.';
  return new AcclimateError('INPUT_INVALID', message, { file, cause });
}

/** A file's text, piece by piece, with its byte-order mark if it has one. */
export async function* readChunks(file: string, signal?: AbortSignal): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  const decode = (bytes: Uint8Array) => {
    try {
      return decoder.decode(bytes, { stream: bytes.length > 0 });
    } catch (error) {
      throw notText(file, error);
    }
  };
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let handle;
  try {
    handle = await open(file);
    for (;;) {
      throwIfAborted(signal);
      const { bytesRead } = await handle.read(buffer, 0, CHUNK_BYTES, null);
      const chunk = decode(buffer.subarray(0, bytesRead));
      if (chunk.includes('\0')) throw notText(file);
      if (chunk) yield chunk;
      if (bytesRead === 0) return;
    }
  } catch (error) {
    throw asReadError(error, file);
  } finally {
    await handle?.close();
  }
}

const withoutMark = (text: string) => (text.startsWith('\uFEFF') ? text.slice(1) : text);

/** A whole file as one document. The byte-order mark is no part of the text. */
export async function readText(
  file: string,
  signal?: AbortSignal,
): Promise<{ text: string; hadMark: boolean }> {
  const refusePastLimit = (size: number) => {
    if (size <= LIMITS.documentBytes) return;
    const message =
      `A text file is one document, of at most ${LIMITS.documentBytes / 2 ** 20} MiB. ` +
      'Split it into files, or give it as JSON Lines.';
    throw new AcclimateError('LIMIT_EXCEEDED', message, { file });
  };
  refusePastLimit((await stat(file).catch(() => undefined))?.size ?? 0);
  let text = '';
  let hadMark: boolean | undefined;
  for await (const chunk of readChunks(file, signal)) {
    text += hadMark === undefined ? withoutMark(chunk) : chunk;
    hadMark ??= chunk.startsWith('\uFEFF');
    // A pipe has no size to check beforehand.
    refusePastLimit(text.length);
  }
  return { text, hadMark: hadMark ?? false };
}

/** Files that were joined end to end keep their marks, so each line may start with one. */
export async function* readLines(file: string, signal?: AbortSignal): AsyncGenerator<Line> {
  let unfinished = '';
  let line = 1;
  let afterReturn = false;
  for await (const chunk of readChunks(file, signal)) {
    const pieces = (afterReturn && chunk.startsWith('\n') ? chunk.slice(1) : chunk).split(LINE_BREAK);
    afterReturn = chunk.endsWith('\r');
    pieces[0] = unfinished + pieces[0];
    if (pieces[0].length > LIMITS.lineCharacters) {
      const message = `A line may have ${LIMITS.lineCharacters} characters. Put each record on a line of its own.`;
      throw new AcclimateError('LIMIT_EXCEEDED', message, { file, line });
    }
    unfinished = pieces.pop() ?? '';
    for (const piece of pieces) yield { text: withoutMark(piece), line: line++ };
  }
  if (unfinished) yield { text: withoutMark(unfinished), line };
}

/** The first lines that are not blank, for telling a format. The last is cut short if it is very long. */
export async function readHead(file: string, signal?: AbortSignal): Promise<string[]> {
  let text = '';
  let cut = false;
  for await (const chunk of readChunks(file, signal)) {
    text += chunk;
    if ((cut = text.length > CHUNK_BYTES)) break;
  }
  const lines = withoutMark(text).split(LINE_BREAK);
  if (cut && lines.length > 1) lines.pop();
  return lines.filter((line) => line.trim()).slice(0, HEAD_LINES);
}

/** Parses each line with a parser chosen from the first ones, in one pass, since the file may be a pipe. */
export async function* parseLines<T>(
  lines: AsyncIterable<Line>,
  chooseParser: (head: string[]) => (line: Line) => T | undefined,
): AsyncGenerator<T> {
  const held: Line[] = [];
  let parse: ((line: Line) => T | undefined) | undefined;
  function* release() {
    parse = chooseParser(held.map(({ text }) => text).filter((text) => text.trim()));
    for (const line of held) {
      const result = parse(line);
      if (result !== undefined) yield result;
    }
  }
  for await (const line of lines) {
    if (parse) {
      const result = parse(line);
      if (result !== undefined) yield result;
    } else if (line.text.trim() || held.at(-1)?.text.trim()) {
      if (held.push(line) === HEAD_LINES) yield* release();
    }
  }
  if (!parse) yield* release();
}
