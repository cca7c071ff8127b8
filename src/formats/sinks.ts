import { open } from 'node:fs/promises';
import { AcclimateError, messageOf } from '../errors.js';

/** Waits for each write, so that a slow reader holds back the work. A reader that leaves ends it quietly. */
export async function writeToStdout(pieces: AsyncIterable<string>): Promise<void> {
  // A failed write is also emitted as an event, later, which would be fatal with no listener.
  const ignore = () => {};
  let failure: NodeJS.ErrnoException | null | undefined;
  process.stdout.once('error', ignore);
  try {
    for await (const piece of pieces) {
      failure = await new Promise<Error | null | undefined>((resolve) =>
        process.stdout.write(piece, resolve),
      );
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

/** Makes a new file. It is closed by the time this fails, so that the caller can remove it. */
export async function writeToFile(
  file: string,
  pieces: Iterable<string> | AsyncIterable<string>,
): Promise<void> {
  const handle = await open(file, 'wx');
  try {
    let batch = '';
    for await (const piece of pieces) {
      batch += piece;
      if (batch.length < BATCH_CHARACTERS) continue;
      await handle.appendFile(batch);
      batch = '';
    }
    await handle.appendFile(batch);
  } finally {
    await handle.close();
  }
}
