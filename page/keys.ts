import { useLayoutEffect } from 'preact/hooks';

/** The first ten types have the digits, and the next ten the same with Shift. */
export const keyOfType = (index: number) =>
  index < 20 ? `${index < 10 ? '' : '⇧'}${(index + 1) % 10}` : undefined;

/** By the key's place, since what Shift makes of a digit differs among keyboards. */
export function typeOfKey({ code, key, shiftKey }: KeyboardEvent): number | undefined {
  const digit = /^Digit(\d)$/.exec(code)?.[1] ?? /^\d$/.exec(key)?.[0];
  return digit === undefined ? undefined : ((Number(digit) + 9) % 10) + (shiftKey ? 10 : 0);
}

/** Keys that no field, button or dialog has a use for. `handle` says whether it had one. */
export function useKeys(handle: (event: KeyboardEvent) => boolean): void {
  useLayoutEffect(() => {
    function listen(event: KeyboardEvent) {
      const target = event.target instanceof Element ? event.target : document.body;
      const presses = ['Enter', ' '].includes(event.key) && target.closest('button, a, summary');
      const isTyped = target.closest('input, textarea, select') ?? document.querySelector('dialog[open]');
      const isBrowsers = event.altKey || ((event.ctrlKey || event.metaKey) && event.key !== 'z');
      if (!presses && !isTyped && !isBrowsers && handle(event)) event.preventDefault();
    }
    document.addEventListener('keydown', listen);
    return () => document.removeEventListener('keydown', listen);
  });
}
