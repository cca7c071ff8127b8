import { setImmediate } from 'node:timers/promises';
import { onAbort } from './abort.js';
import { throwIfAborted } from './errors.js';

const BUDGET_MS = 5;

/** Returns a function to await in a loop: it gives the event loop a turn when one is due, and heeds `signal`. */
export function pacer(signal?: AbortSignal): () => Promise<void> | undefined {
  let due = performance.now() + BUDGET_MS;
  const rest = async () => {
    await setImmediate();
    due = performance.now() + BUDGET_MS;
    throwIfAborted(signal);
  };
  return () => {
    throwIfAborted(signal);
    return performance.now() < due ? undefined : rest();
  };
}

/** The caller's items. `signal` also ends a wait for an item that never comes. */
export async function* untilAborted<T>(
  items: Iterable<T> | AsyncIterable<T>,
  signal: AbortSignal | undefined,
): AsyncGenerator<T> {
  if (!signal || !(Symbol.asyncIterator in items)) {
    yield* items;
    return;
  }
  const iterator = items[Symbol.asyncIterator]();
  let wake = () => {};
  const stopListening = onAbort(signal, () => wake());
  try {
    for (;;) {
      throwIfAborted(signal);
      const next = await new Promise<IteratorResult<T> | undefined>((resolve, reject) => {
        wake = () => resolve(undefined);
        Promise.resolve(iterator.next()).then(resolve, reject);
      });
      if (next?.done) return;
      if (next) yield next.value;
    }
  } finally {
    stopListening();
    // A generator that is stuck in next() would never finish closing.
    const closing = Promise.resolve(iterator.return?.());
    if (signal.aborted) closing.catch(() => {});
    else await closing;
  }
}
