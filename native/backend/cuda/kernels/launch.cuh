#pragma once

#include <cuda_runtime.h>

#include "backend/cuda/kernels/block.h"

namespace acclimate::gpu {

template <typename Kernel>
__global__ void __launch_bounds__(Kernel::kThreads) run_kernel(const __grid_constant__ Kernel kernel) {
  kernel.run(Block());
}

template <typename Kernel>
const char* launch_on_stream(const Kernel& kernel, int blocks, void* stream) {
  static_assert(Kernel::kThreads % 32 == 0 && Kernel::kThreads <= 1024);
  const size_t shared_bytes = kernel.shared_floats() * sizeof(float);
  run_kernel<<<blocks, Kernel::kThreads, shared_bytes, static_cast<cudaStream_t>(stream)>>>(kernel);
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

#define ACCLIMATE_LAUNCHER(Kernel) template const char* launch_on_stream(const Kernel&, int, void*)

}  // namespace acclimate::gpu
