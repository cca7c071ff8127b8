// The thread behind TokenizerThread. Building a tokenizer can take a second, and would stall the host.
import { parentPort, workerData } from 'node:worker_threads';
import { AcclimateError, messageOf } from '../errors.js';
import { buildTokenizer } from '../pretrained/tokenizer/build.js';
import type { TokenizerFiles } from '../pretrained/tokenizer/input.js';
import { answer, type Question } from './remote.js';
import { createTokenize, type TokenizeRequest } from './tokenize.js';

const files = workerData as TokenizerFiles;

function build() {
  const spec = buildTokenizer(files);
  return { size: spec.size, tokenize: createTokenize(spec) };
}

let built: ReturnType<typeof build> | undefined;

const methods = {
  size: () => (built ??= build()).size,
  tokenize: (request: TokenizeRequest) => (built ??= build()).tokenize(request),
  portableFiles: async (maxTokens: number) =>
    (await import('../pretrained/tokenizer/portable.js')).portableFiles(files, maxTokens),
  spell: async (other: TokenizerFiles) =>
    (await import('../pretrained/tokenizer/spelling.js')).spell(files, other),
};

export type TokenizerMethods = typeof methods;

function explain(error: unknown): AcclimateError {
  const message = `The model's tokenizer does not work (${messageOf(error)}). Get a new copy of its files.`;
  return new AcclimateError('MODEL_CORRUPT', message);
}

parentPort?.on('message', (question: Question) => {
  void answer(methods, question, explain).then((reply) => parentPort?.postMessage(reply));
});
