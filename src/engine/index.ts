export { computeLogits, countFrom, INFERENCE_TOKENS, nativeBackend, type Network } from './backend.js';
export type { EngineFacts, Handle, StepResult, Term } from './commands.js';
export { describeEngine, type Device, resolveDevice } from './device.js';
export { release, Session, type SessionSettings } from './session.js';
