// Keeps the engine fed from a stream, without reading far ahead of whoever takes the results.
import type { Document } from '../text/document.js';
import { PAUSE } from './blocks.js';

/**
 * Starts `work` on each item as soon as it is read, and reads one ahead, so that the engine never waits for the
 * tokenizer or for the caller.
 */
export async function* overlapped<Item, Result>(
  items: AsyncGenerator<Item>,
  work: (item: Item) => Promise<Result>,
) {
  const running = new Set<Promise<Result>>();
  let stopped = false;
  const start = async () => {
    const next = await items.next();
    if (next.done || stopped) return undefined;
    const result = work(next.value);
    const forget = () => running.delete(result);
    running.add(result);
    result.then(forget, forget);
    return { item: next.value, result };
  };
  try {
    for (let current = await start(); current;) {
      const following = start();
      following.catch(() => undefined);
      yield { item: current.item, result: await current.result };
      current = await following;
    }
  } finally {
    stopped = true;
    // This waits for a read in progress, which on a quiet stream may never end.
    items.return(undefined).catch(() => undefined);
    await Promise.allSettled(running);
  }
}

const IDLE_MILLISECONDS = 5;

/**
 * Adds a pause where the source has been idle and `engineFree` has settled. Until the engine is free, waiting
 * for a larger block costs nothing.
 */
export async function* withPauses(documents: AsyncIterable<Document>, engineFree: () => Promise<unknown>) {
  const source = documents[Symbol.asyncIterator]();
  try {
    for (;;) {
      const coming = source.next();
      let timer: NodeJS.Timeout | undefined;
      const idle = new Promise((resolve) => (timer = setTimeout(resolve, IDLE_MILLISECONDS)));
      const pause = idle.then(engineFree).then(() => PAUSE);
      if ((await Promise.race([coming, pause]).finally(() => clearTimeout(timer))) === PAUSE) yield PAUSE;
      const next = await coming;
      if (next.done) return;
      yield next.value;
    }
  } finally {
    await source.return?.();
  }
}
