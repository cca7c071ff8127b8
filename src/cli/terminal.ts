import type { User } from './user.js';

/** The same lines as in a file, but clear of the progress bar and with no raw control characters. */
export async function showOnTerminal(
  user: User,
  pieces: Iterable<string> | AsyncIterable<string>,
): Promise<void> {
  for await (const piece of pieces)
    await user.print(piece, false, (text) => text.replace(/^\uFEFF|\n$/g, '').replaceAll('\t', ' '));
}
