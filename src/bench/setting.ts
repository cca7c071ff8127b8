import { availableParallelism, cpus } from 'node:os';
import { type Device, EngineScope, resolveDevice } from '../engine/index.js';
import type { Size } from './workload.js';

/** What a run's figures depend on besides the code. Two runs compare only if all of it is the same. */
export interface Setting {
  size: Size;
  device: string;
  /** The GPU's name, or else the processor's. */
  hardware: string;
  vectors: string;
  cores: number;
  threads: number;
}

export interface BenchOptions {
  size: Size;
  device?: Device | undefined;
  threads?: number | undefined;
  signal?: AbortSignal | undefined;
}

export async function describeSetting({ size, threads, ...options }: BenchOptions) {
  const device = await resolveDevice(options.device);
  const engine = await EngineScope.run({ threads }, (scope) => scope.call('describe', {}));
  const name =
    device === 'cpu' ? cpus().at(0)?.model : engine.cuda.devices[Number(device.split(':')[1])].name;
  const setting: Setting = {
    size,
    device,
    hardware: name?.trim() ?? 'unknown',
    vectors: engine.vectors,
    cores: availableParallelism(),
    threads: engine.threads,
  };
  return { setting, engine };
}
