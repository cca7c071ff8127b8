import { AcclimateError } from '../errors.js';
import type { CudaFacts, EngineFacts } from './commands.js';
import { Session } from './session.js';

export type Device = 'auto' | 'cpu' | 'cuda' | `cuda:${number}`;

/** Compute capability 7.5. */
export const OLDEST_CAPABILITY = 75;

export function describeEngine(): Promise<EngineFacts> {
  return Session.run({ urgent: true }, (session) => session.call('describe', {}));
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
      : `the GPUs of compute capability 7.5 or more are: ${usable.join(', ') || 'none'}`;
  const message = `There is no ${device}: ${cause}. Use device "cpu", or run "acclimate doctor".`;
  throw new AcclimateError('DEVICE_UNAVAILABLE', message);
}

export async function resolveDevice(device: Device = 'auto'): Promise<string> {
  return device === 'cpu' ? device : chooseDevice(device, (await describeEngine()).cuda);
}
