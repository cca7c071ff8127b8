import { Worker } from 'node:worker_threads';
import type { TokenizerFiles } from '../checkpoint/tokenizer.js';
import { AcclimateError, messageOf } from '../errors.js';
import type { Tokenized } from './sequences.js';
import type { TokenizeRequest } from './tokenize.js';
import type { Answer, Question, Reply } from './tokenizer-worker.js';

/** A tokenizer on a thread of its own, which keeps the process alive only while it has work. */
export class TokenizerThread {
  readonly #worker: Worker;
  readonly #waiting = new Map<number, (answer: Answer) => void>();
  #tickets = 0;
  #users = 1;
  #failure: string | undefined;

  constructor(files: TokenizerFiles) {
    this.#worker = new Worker(new URL('./tokenizer-worker.js', import.meta.url), {
      workerData: files,
      execArgv: [],
    });
    this.#worker.on('message', (answer: Answer) => this.#settle(answer));
    this.#worker.on('error', (error) => this.#fail(messageOf(error)));
    this.#worker.on('exit', () => this.#fail('it ended'));
    this.#worker.unref();
  }

  async tokenize(request: TokenizeRequest): Promise<Tokenized> {
    return (await this.#ask(request)).tokenized;
  }

  /** The number of tokens. It throws if the tokenizer's files are at fault. */
  async size(): Promise<number> {
    return (await this.#ask({ segments: [], maxTokens: 3 })).size;
  }

  async #ask(request: TokenizeRequest): Promise<Reply> {
    const answer = await new Promise<Answer>((resolve) => {
      const question: Question = { ticket: this.#tickets++, request };
      this.#waiting.set(question.ticket, resolve);
      this.#worker.ref();
      if (this.#failure === undefined) this.#worker.postMessage(question);
      else this.#fail(this.#failure);
    });
    if ('code' in answer) throw new AcclimateError(answer.code, answer.message);
    return answer;
  }

  /** For another model with the same tokenizer. Each user calls `release` once. */
  share(): this {
    this.#users++;
    return this;
  }

  async release(): Promise<void> {
    if (--this.#users === 0) await this.#worker.terminate();
  }

  #settle(answer: Answer): void {
    this.#waiting.get(answer.ticket)?.(answer);
    this.#waiting.delete(answer.ticket);
    if (this.#waiting.size === 0 && this.#users > 0) this.#worker.unref();
  }

  #fail(cause: string): void {
    this.#failure ??= cause;
    const message = `The tokenizer's thread stopped (${this.#failure}). Load the model again.`;
    for (const ticket of this.#waiting.keys()) this.#settle({ ticket, code: 'ENGINE_FAILED', message });
  }
}
