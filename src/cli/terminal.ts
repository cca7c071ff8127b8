import type { Session } from './session.js';

/** The same lines as in a file, but clear of the progress bar and with no raw control characters. */
export async function showOnTerminal(
  session: Session,
  pieces: Iterable<string> | AsyncIterable<string>,
): Promise<void> {
  for await (const piece of pieces)
    await session.print(piece, false, (text) => text.replace(/^\uFEFF|\n$/g, '').replaceAll('\t', ' '));
}
