const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** npm forwards a Ctrl-C that the terminal has already sent to us, so one press can arrive twice. */
const ECHO_MILLISECONDS = 500;

export interface Interrupts {
  /** Aborted by the first interrupt, so that the library cleans up. A second ends the process at once. */
  signal: AbortSignal;
  /** After an interrupt, ends the process by that signal, which is what stops a shell's loop too. */
  finish: () => void;
}

export function watchInterrupts(): Interrupts {
  const controller = new AbortController();
  let first: { name: NodeJS.Signals; time: number } | undefined;

  function finish(): void {
    for (const name of SIGNALS) process.off(name, onSignal);
    if (first) process.kill(process.pid, first.name);
  }

  function onSignal(name: NodeJS.Signals): void {
    first ??= { name, time: performance.now() };
    controller.abort();
    if (performance.now() - first.time > ECHO_MILLISECONDS) finish();
  }

  for (const name of SIGNALS) process.on(name, onSignal);
  return { signal: controller.signal, finish };
}
