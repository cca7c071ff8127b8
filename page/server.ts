// Calls to src/server/desk.ts.
import { useEffect, useState } from 'preact/hooks';
import type { Desk } from '../dist/server/desk.js';

export type { LessonProgress, Marks, Occurrence, Passage } from '../dist/lesson/types.js';
export type { DeskState, Finishing, Shown } from '../dist/server/desk.js';
export type { LabelledSpan, Range } from '../dist/text/document.js';

type Reply<Name extends keyof Desk> = Awaited<ReturnType<Desk[Name]>>;

const GONE =
  'The lesson is not running, so this was not saved. Run the same command again, and open the address that it prints.';

export async function ask<Name extends keyof Desk>(
  name: Name,
  ...[given]: Parameters<Desk[Name]>
): Promise<Reply<Name>> {
  const request = {
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify(given ?? {}),
  };
  const response = await fetch(`api/${name}`, request).catch(() => Promise.reject(new Error(GONE)));
  if (response.ok) return (await response.json()) as Reply<Name>;
  throw new Error(((await response.json()) as { error: { message: string } }).error.message);
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** What `load` gives, again whenever `inputs` change, and after as many milliseconds as `again` says. */
export function useLoaded<Value>(
  load: () => Promise<Value>,
  inputs: unknown[],
  again?: (value: Value) => number | false,
) {
  const [loaded, setLoaded] = useState<{ value?: Value; error?: string }>({});
  useEffect(() => {
    let isWanted = true;
    function fetchOnce() {
      if (!isWanted) return;
      load().then(
        (value) => {
          if (isWanted) setLoaded({ value });
          const delay = again?.(value);
          if (delay) setTimeout(fetchOnce, delay);
        },
        (error: unknown) => isWanted && setLoaded({ error: messageOf(error) }),
      );
    }
    fetchOnce();
    return () => void (isWanted = false);
  }, inputs);
  return loaded;
}
