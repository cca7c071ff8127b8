// The thread behind TokenizerThread. Building a tokenizer can take a second, and would stall the host.
import { parentPort, workerData } from 'node:worker_threads';
import { buildTokenizer, type TokenizerFiles } from '../checkpoint/tokenizer.js';
import { AcclimateError, type ErrorCode, messageOf } from '../errors.js';
import type { Tokenized } from './sequences.js';
import { createTokenize, type TokenizeRequest } from './tokenize.js';

export interface Question {
  ticket: number;
  request: TokenizeRequest;
}

export interface Reply {
  tokenized: Tokenized;
  /** Of the vocabulary. */
  size: number;
}

export type Answer = { ticket: number } & (Reply | { code: ErrorCode; message: string });

function build() {
  const spec = buildTokenizer(workerData as TokenizerFiles);
  return { size: spec.size, tokenize: createTokenize(spec) };
}

let built: ReturnType<typeof build> | undefined;

async function answer({ ticket, request }: Question): Promise<Answer> {
  try {
    built ??= build();
    return { ticket, size: built.size, tokenized: await built.tokenize(request) };
  } catch (error) {
    if (error instanceof AcclimateError) return { ticket, code: error.code, message: error.message };
    const message = `The model's tokenizer does not work (${messageOf(error)}). Get a new copy of its files.`;
    return { ticket, code: 'MODEL_CORRUPT', message };
  }
}

parentPort?.on('message', (question: Question) => {
  void answer(question).then((reply) => parentPort?.postMessage(reply));
});
