import { throwIfAborted } from '../errors.js';

/** Stops waiting for `work` when `signal` fires. The work itself goes on. */
export async function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  let wake = () => {};
  const aborted = new Promise<void>((resolve) => (wake = resolve));
  if (signal?.aborted) wake();
  signal?.addEventListener('abort', wake);
  await Promise.race([Promise.allSettled([work]), aborted]);
  signal?.removeEventListener('abort', wake);
  throwIfAborted(signal);
  return work;
}
