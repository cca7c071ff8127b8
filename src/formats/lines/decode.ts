// A text as one document, or as lines.
import { stat } from 'node:fs/promises';
import { AcclimateError } from '../../errors.js';
import { LIMITS } from '../limits.js';
import { type Head, type TextStream, withoutMark } from '../stream.js';

const HEAD_LINES = 200;
/** How much of a file of rows is looked at, to tell its columns. */
export const HEAD_CHARACTERS = 64 * 1024;
export const LINE_BREAK = /\r\n|\n|\r/;

export interface Line {
  text: string;
  /** Counted from 1. */
  line: number;
}

const DOCUMENT_LIMIT = {
  size: LIMITS.documentBytes,
  advice: 'Split it into files, or give it as JSON Lines.',
};

/** A whole file. The byte-order mark is no part of the text. */
export async function readText(
  stream: TextStream,
  limit = DOCUMENT_LIMIT,
): Promise<{ text: string; hadMark: boolean }> {
  const refusePastLimit = (size: number) => {
    if (size <= limit.size) return;
    const message = `This file is read whole, and may have ${limit.size / 2 ** 20} MiB. ${limit.advice}`;
    throw new AcclimateError('LIMIT_EXCEEDED', message, { file: stream.file });
  };
  refusePastLimit((await stat(stream.path).catch(() => undefined))?.size ?? 0);
  let text = '';
  for await (const chunk of stream) {
    text += chunk;
    // A pipe has no size to check beforehand, and that of a gzipped file says little.
    refusePastLimit(text.length);
  }
  return { text: withoutMark(text), hadMark: text.startsWith('\uFEFF') };
}

/** Files that were joined end to end keep their marks, so each line may start with one. */
export async function* readLines(stream: TextStream): AsyncGenerator<Line> {
  let unfinished = '';
  let line = 1;
  let afterReturn = false;
  for await (const chunk of stream) {
    const pieces = (afterReturn && chunk.startsWith('\n') ? chunk.slice(1) : chunk).split(LINE_BREAK);
    afterReturn = chunk.endsWith('\r');
    pieces[0] = unfinished + pieces[0];
    if (pieces[0].length > LIMITS.lineCharacters) {
      const message = `A line may have ${LIMITS.lineCharacters} characters. Put each record on a line of its own.`;
      throw new AcclimateError('LIMIT_EXCEEDED', message, { file: stream.file, line });
    }
    unfinished = pieces.pop() ?? '';
    for (const piece of pieces) yield { text: withoutMark(piece), line: line++ };
  }
  if (unfinished) yield { text: withoutMark(unfinished), line };
}

/** The first lines that are not blank, for telling a format. The last is cut short if it is very long. */
export function firstLines({ text, cut }: Head, most = HEAD_LINES): string[] {
  const lines = text.split(LINE_BREAK);
  if (cut && lines.length > 1) lines.pop();
  return lines
    .filter((line) => line.trim())
    .slice(0, most)
    .map(withoutMark);
}
