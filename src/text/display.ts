// How figures and other people's text are shown, on a terminal or a page.

/** Control characters, and those that reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** Makes text from files and models safe for a terminal. The escapes are JSON's, so JSON stays valid. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function count(value: number): string {
  return Math.round(value).toLocaleString('en-US');
}

export function counted(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

/** A rate from 0 to 1, as F1 is quoted. */
export function points(rate: number): string {
  return (100 * rate).toFixed(1);
}

export function signed(value: number, format: (size: number) => string = points): string {
  return (value < 0 ? '-' : value > 0 ? '+' : '') + format(Math.abs(value));
}

export function percent(share: number): string {
  return `${points(share)}%`;
}

export function duration(seconds: number): string {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
