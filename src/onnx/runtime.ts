// onnxruntime runs in a process of its own. A worker thread would not do: it cannot set the variable that turns
// telemetry off, and ending one in the middle of a run aborts the host.
import { type ChildProcess, fork } from 'node:child_process';
import { messageOf, throwIfAborted } from '../errors.js';
import { abortable } from '../abort.js';
import type { Backend } from '../pipeline/backend.js';
import { type Answer, Remote } from '../pipeline/remote.js';
import { inTurns } from '../turns.js';
import type { RuntimeMethods } from './runtime-process.js';
import type { OnnxModel } from './session.js';

/** One exported model. It keeps the host alive only while it has work. */
export class OnnxRuntime {
  readonly #child: ChildProcess;
  readonly #closed: Promise<unknown>;
  readonly #remote = new Remote<RuntimeMethods>({
    name: "onnxruntime's process",
    send: (question) => this.#child.send(question),
    hold: (held) => this.#hold(held || this.#child.killed),
  });
  /** Inputs wait here and not in the child, so that those of a stopped call are never sent. One of each kind is there. */
  readonly #turns = { short: inTurns(), long: inTurns() };

  constructor() {
    this.#child = fork(new URL('./runtime-process.js', import.meta.url), {
      env: { ...process.env, ORT_DISABLE_TELEMETRY: '1' },
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#child.on('message', (answer: Answer) => this.#remote.settle(answer));
    this.#child.on('error', (error) => this.#remote.fail(messageOf(error)));
    this.#child.on('exit', (status, signal) => this.#remote.fail(signal ?? `status ${String(status)}`));
    this.#closed = new Promise((resolve) => this.#child.once('close', resolve));
  }

  open(model: OnnxModel, signal: AbortSignal | undefined): Promise<void> {
    return abortable(this.#remote.call('open', model), signal);
  }

  backend(signal: AbortSignal | undefined, givesWay: boolean): Backend {
    return (...given) => {
      const output = this.#turns[givesWay ? 'long' : 'short'](() => {
        throwIfAborted(signal);
        return this.#remote.call('predict', given);
      });
      return abortable(output, signal);
    };
  }

  async release(): Promise<void> {
    this.#hold(true);
    this.#child.kill('SIGKILL');
    await this.#closed;
  }

  #hold(held: boolean): void {
    for (const handle of [this.#child, this.#child.channel]) handle?.[held ? 'ref' : 'unref']();
  }
}
