import { throwIfAborted } from './errors.js';

/** Any number of calls may share a signal. Node takes more than ten listeners for a leak, so they share one. */
const waiting = new WeakMap<AbortSignal, Set<() => void>>();

/** Returns the function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return () => undefined;
  const listeners = waiting.get(signal) ?? new Set();
  if (!waiting.has(signal)) {
    waiting.set(signal, listeners);
    signal.addEventListener('abort', () => listeners.forEach((each) => each()), { once: true });
  }
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Stops waiting for `work` when `signal` fires. The work itself goes on. */
export async function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  let wake = () => {};
  const aborted = new Promise<void>((resolve) => (wake = resolve));
  if (signal?.aborted) wake();
  const stopListening = onAbort(signal, wake);
  await Promise.race([Promise.allSettled([work]), aborted]);
  stopListening();
  throwIfAborted(signal);
  return work;
}
