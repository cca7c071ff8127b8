import { once } from 'node:events';
import { Readable } from 'node:stream';
import { writeToStdout } from '../formats/sinks.js';
import type { Control } from '../progress.js';
import { ALONE, leads } from '../team.js';
import { ProgressDisplay } from './progress-display.js';
import { printableLines } from './text.js';

/** What a command says to its user: results on standard output, and all else on standard error. */
export class User {
  readonly #progress = new ProgressDisplay(process.stderr);

  /** The ranks that share this command. Only rank 0 speaks. */
  team = ALONE;

  /** An interrupt is how this command ends, so its status is 0. */
  hasEndedWell = false;

  constructor(readonly signal: AbortSignal) {}

  async stopped(): Promise<void> {
    if (!this.signal.aborted) await once(this.signal, 'abort');
  }

  /** The library's options for following and stopping work. */
  control(quiet: boolean | undefined): Control {
    return {
      signal: this.signal,
      onProgress: quiet || !leads(this.team) ? undefined : (progress) => this.#progress.show(progress),
    };
  }

  /** The same, for work that ranks can share. */
  work(quiet: boolean | undefined): object {
    return { ...this.control(quiet), mpi: this.team !== ALONE && this.team };
  }

  clearProgress(): void {
    this.#progress.clear();
  }

  tell(message: string): void {
    if (!leads(this.team)) return;
    this.clearProgress();
    process.stderr.write(`acclimate: ${printableLines(message)}\n`);
  }

  warn(warnings: readonly string[]): void {
    for (const warning of warnings) this.tell(`warning: ${warning}`);
  }

  /** Prints a command's result, as JSON or as `describe` puts it. */
  async print<Result>(result: Result, json: boolean | undefined, describe: (result: Result) => string) {
    if (!leads(this.team)) return;
    this.clearProgress();
    const text = json ? JSON.stringify(result, undefined, 2) : describe(result);
    await writeToStdout(Readable.from([`${printableLines(text)}\n`]));
  }
}
