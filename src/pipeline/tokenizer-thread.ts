import { Worker } from 'node:worker_threads';
import { messageOf } from '../errors.js';
import type { TokenizerFiles } from '../pretrained/tokenizer/input.js';
import type { Spelling } from '../pretrained/tokenizer/spelling.js';
import { type Answer, Remote } from './remote.js';
import type { Tokenized } from './sequences.js';
import type { TokenizeRequest } from './tokenize.js';
import type { TokenizerMethods } from './tokenizer-worker.js';

/** A tokenizer on a thread of its own, which keeps the process alive only while it has work. */
export class TokenizerThread {
  readonly #worker: Worker;
  readonly #remote = new Remote<TokenizerMethods>({
    name: "The tokenizer's thread",
    send: (question) => this.#worker.postMessage(question),
    // Once it is released, someone waits for it to end.
    hold: (held) => (held || this.#users === 0 ? this.#worker.ref() : this.#worker.unref()),
  });
  #users = 1;

  constructor(files: TokenizerFiles) {
    this.#worker = new Worker(new URL('./tokenizer-worker.js', import.meta.url), {
      workerData: files,
      execArgv: [],
    });
    this.#worker.on('message', (answer: Answer) => this.#remote.settle(answer));
    this.#worker.on('error', (error) => this.#remote.fail(messageOf(error)));
    this.#worker.on('exit', () => this.#remote.fail('it ended'));
    this.#worker.unref();
  }

  tokenize(request: TokenizeRequest): Promise<Tokenized> {
    return this.#remote.call('tokenize', request);
  }

  /** The number of tokens. It throws if the tokenizer's files are at fault. */
  size(): Promise<number> {
    return this.#remote.call('size', undefined);
  }

  /** Its files by name, with all that transformers.js needs. */
  portableFiles(maxTokens: number): Promise<Record<string, Uint8Array | string>> {
    return this.#remote.call('portableFiles', maxTokens);
  }

  /** Its tokens, in the pieces of another. */
  spell(other: TokenizerFiles): Promise<Spelling> {
    return this.#remote.call('spell', other);
  }

  /** For another model with the same tokenizer. Each user calls `release` once. */
  share(): this {
    this.#users++;
    return this;
  }

  async release(): Promise<void> {
    if (--this.#users === 0) await this.#worker.terminate();
  }
}
