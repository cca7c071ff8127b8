import { AcclimateError, emitWarning } from '../errors.js';
import type { CudaFacts, EngineFacts } from './commands.js';
import { findFault, runTrial } from './device-check.js';
import { EngineScope } from './scope.js';

export type Device = 'auto' | 'cpu' | 'cuda' | `cuda:${number}`;

/** Compute capability 7.5. */
export const OLDEST_CAPABILITY = 75;

export function describeEngine(): Promise<EngineFacts> {
  return EngineScope.run({ urgent: true }, (scope) => scope.call('describe', {}));
}

export function usableGpus({ devices }: CudaFacts): Device[] {
  return devices.flatMap(({ capability }, index) =>
    capability >= OLDEST_CAPABILITY ? (`cuda:${index}` as const) : [],
  );
}

/** libtorch's name for the device. `auto` and `cuda` take the first GPU that is new enough. */
export function chooseDevice(device: Device, cuda: CudaFacts): string {
  const usable = usableGpus(cuda);
  if (device === 'auto') return usable.at(0) ?? 'cpu';
  if (device === 'cuda' && usable.length > 0) return usable[0];
  if (device === 'cpu' || usable.includes(device)) return device;
  const cause =
    cuda.version === undefined
      ? 'the engine was built without CUDA'
      : cuda.problem
        ? `CUDA ${cuda.version} says: ${cuda.problem}`
        : `the GPUs of compute capability 7.5 or more are: ${usable.join(', ') || 'none'}`;
  const message = `There is no ${device}: ${cause}. Use device "cpu", or run "acclimate doctor".`;
  throw new AcclimateError('DEVICE_UNAVAILABLE', message);
}

/** Why an engine that was built for CUDA has no GPU to use, unless the user has hidden them all. */
export function whyNoGpu(cuda: CudaFacts, visible = process.env.CUDA_VISIBLE_DEVICES): string | undefined {
  if (cuda.version === undefined || usableGpus(cuda).length > 0 || /^(-1)?$/.test(visible ?? 'all'))
    return undefined;
  if (cuda.devices.length > 0) return 'The GPUs are older than compute capability 7.5';
  return `CUDA ${cuda.version} finds no GPU (${cuda.problem ?? 'no device'})`;
}

/** `chosen`, if it has no `fault`. Where it was only the default, the CPU takes its place. */
export function trustedDevice(asked: Device, chosen: string, fault: string | undefined): string {
  if (fault === undefined) return chosen;
  const cause = `${chosen} failed its check (${fault})`;
  if (asked !== 'auto')
    throw new AcclimateError(
      'DEVICE_UNAVAILABLE',
      `${cause}. Use device "cpu", and report this with the output of "acclimate doctor".`,
    );
  warnOnce(cause);
  return 'cpu';
}

const warned = new Set<string>();

function warnOnce(cause: string): void {
  if (!warned.has(cause)) emitWarning(`${cause}, so the CPU is used. "acclimate doctor" says more.`);
  warned.add(cause);
}

const faults = new Map<string, Promise<string | undefined>>();

/** Each GPU is checked once in a process. */
export function faultOf(gpu: string): Promise<string | undefined> {
  const fault = faults.get(gpu) ?? findFault((precision) => runTrial(gpu, precision));
  faults.set(gpu, fault);
  return fault;
}

export async function resolveDevice(device: Device = 'auto'): Promise<string> {
  if (device === 'cpu') return device;
  const { cuda } = await describeEngine();
  const chosen = chooseDevice(device, cuda);
  if (chosen !== 'cpu') return trustedDevice(device, chosen, await faultOf(chosen));
  const cause = whyNoGpu(cuda);
  if (cause) warnOnce(cause);
  return chosen;
}
