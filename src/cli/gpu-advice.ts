import { BUILD_COMMAND } from '../engine/addon.js';
import type { CudaFacts } from '../engine/commands.js';
import { OLDEST_CAPABILITY } from '../engine/device.js';
import type { Machine } from './machine.js';

/** What stands between this machine and its GPU, and what to do about it. Null if nothing does. */
export function gpuAdvice({ gpus, nvcc }: Pick<Machine, 'gpus' | 'nvcc'>, cuda: CudaFacts): string | null {
  if (cuda.devices.some(({ capability }) => capability >= OLDEST_CAPABILITY)) return null;
  if (cuda.devices.length > 0) return 'These GPUs are older than compute capability 7.5, so the CPU is used.';
  if (gpus.length === 0)
    return "nvidia-smi lists no GPU, so the CPU is used. If there is one, install NVIDIA's driver.";
  if (cuda.version !== undefined) {
    const problem = cuda.problem ?? 'no device';
    return `CUDA says: ${problem}. Check CUDA_VISIBLE_DEVICES, and that the driver supports CUDA ${cuda.version}.`;
  }
  const torch = 'a CUDA build of PyTorch (pip install "torch>=2.11,<2.15")';
  const needs = nvcc ? `${torch} for nvcc's CUDA version` : `${torch} and the CUDA toolkit of its version`;
  return `The addon was built without CUDA. On Linux, install ${needs}, then run: ${BUILD_COMMAND}`;
}
