// The process behind OnnxRuntime. It ends when its channel to the host closes.
import { AcclimateError, messageOf } from '../errors.js';
import type { Backend } from '../pipeline/backend.js';
import { answer, type Question } from '../pipeline/remote.js';
import { type OnnxModel, openSession } from './session.js';

let backend: Backend;

const methods = {
  open: async (model: OnnxModel) => void (backend = await openSession(model)),
  predict: (given: Parameters<Backend>) => backend(...given),
};

export type RuntimeMethods = typeof methods;

const explain = (error: unknown) =>
  new AcclimateError('ENGINE_FAILED', `onnxruntime failed (${messageOf(error)}). Export the model again.`);

process.on('message', (question: Question) => {
  void answer(methods, question, explain).then((reply) => process.send?.(reply));
});

// A terminal or a service manager signals the whole group, and the host may still have requests to finish.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => undefined);
