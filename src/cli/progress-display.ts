import { SingleBar } from 'cli-progress';
import type { Progress } from '../progress.js';
import { count, counted, duration, printable } from './text.js';

const STAGES: Record<Progress['stage'], { name: string; unit: string }> = {
  download: { name: 'downloading', unit: 'bytes' },
  read: { name: 'reading', unit: 'tokens' },
  ask: { name: 'asking the teacher', unit: 'requests' },
  encode: { name: 'running the source model', unit: 'tokens' },
  chart: { name: 'building charts', unit: 'tokens' },
  train: { name: 'training', unit: 'tokens' },
  check: { name: 'checking', unit: 'tokens' },
  predict: { name: 'predicting', unit: 'characters' },
};

const BAR_WIDTH = 20;
const LOG_EVERY_MILLISECONDS = 10_000;

function describe(
  { stage, done, total, secondsLeft, file, epoch, loss }: Progress,
  withBar: boolean,
): string {
  const { name, unit } = STAGES[stage];
  const details: string[] = [];
  if (total) {
    const share = Math.min(1, done / total);
    const bar = '='.repeat(Math.round(BAR_WIDTH * share)).padEnd(BAR_WIDTH);
    details.push(`${withBar ? `[${bar}] ` : ''}${Math.floor(100 * share)}%`);
  } else {
    details.push(`${count(done)} ${unit}`);
  }
  if (secondsLeft !== undefined) details.push(`${duration(Math.max(0, secondsLeft))} left`);
  if (epoch !== undefined) details.push(`epoch ${epoch}`);
  if (loss !== undefined) details.push(`loss ${loss.toFixed(4)}`);
  if (file !== undefined) details.push(printable(file));
  return `${name} ${details.join(', ')}`;
}

/** One line that is redrawn on a terminal. Elsewhere, such as in a log, a plain line now and then. */
export class ProgressDisplay {
  readonly #stream: NodeJS.WriteStream;
  #bar: SingleBar | undefined;
  #logged = performance.now();

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
  }

  show(progress: Progress): void {
    const { total = 0, tokens } = progress;
    if (tokens !== undefined) {
      this.clear();
      this.#stream.write(
        `acclimate: The teacher will get ${counted(total, 'request')}, with about ${count(tokens)} tokens in all.\n`,
      );
    }
    if (this.#stream.isTTY && process.env.TERM !== 'dumb') {
      this.#draw(progress);
    } else if (performance.now() - this.#logged >= LOG_EVERY_MILLISECONDS) {
      this.#logged = performance.now();
      this.#stream.write(`acclimate: ${describe(progress, false)}\n`);
    }
  }

  /** Frees the line for other output. The next `show` draws it again. */
  clear(): void {
    this.#bar?.stop();
    this.#bar = undefined;
  }

  #draw(progress: Progress): void {
    if (this.#bar) {
      this.#bar.update(progress.done, { progress });
      return;
    }
    this.#bar = new SingleBar({
      stream: this.#stream,
      // The library's estimate is used, since the bar's own would span several stages.
      format: (_options, _state, payload: { progress: Progress }) => describe(payload.progress, true),
      clearOnComplete: true,
      // Cuts long lines. The default switches the terminal's wrapping off, where a kill would leave it.
      linewrap: true,
    });
    this.#bar.start(1, 0, { progress });
  }
}
