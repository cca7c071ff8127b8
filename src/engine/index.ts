export {
  type EngineFacts,
  type Handle,
  type Precision,
  PRECISIONS,
  type StepResult,
  type Term,
} from './commands.js';
export { describeEngine, type Device, resolveDevice } from './device.js';
export { handleOf, localSizeOf, placeOn, withTeam } from './mpi.js';
export {
  decodeMembers,
  encodeMembers,
  INFERENCE_TOKENS,
  type Member,
  nativeBackend,
  type Network,
} from './network.js';
export { release, EngineScope, type ScopeSettings } from './scope.js';
