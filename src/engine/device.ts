import { AcclimateError } from '../errors.js';
import type { EngineFacts } from './commands.js';
import { Session } from './session.js';

export type Device = 'auto' | 'cpu' | 'cuda' | `cuda:${number}`;

export function describeEngine(): Promise<EngineFacts> {
  return Session.run({ urgent: true }, (session) => session.call('describe', {}));
}

/** libtorch's name for the device. */
export async function resolveDevice(device: Device = 'auto'): Promise<string> {
  if (device === 'cpu') return device;
  const { cudaDevices } = await describeEngine();
  if (device === 'auto') return cudaDevices > 0 ? 'cuda:0' : 'cpu';
  const index = device === 'cuda' ? 0 : Number(device.slice('cuda:'.length));
  if (index < cudaDevices) return `cuda:${index}`;
  const message = `There is no ${device}: the engine sees ${cudaDevices} CUDA device(s). Use device "cpu", or run "acclimate doctor".`;
  throw new AcclimateError('DEVICE_UNAVAILABLE', message);
}
