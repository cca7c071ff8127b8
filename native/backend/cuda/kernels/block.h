// A kernel is a struct of pointers and sizes, with kThreads, shared_floats() and run(block). nvcc compiles it
// for the device, and the C++ compiler for the emulation, each with its own Block:
//
//   block.index()                      which block this is
//   block.shared<T>()                  its shared memory, with any contents
//   block.each(count, f)               f(0) … f(count − 1) in any order, then a barrier
//   block.reduce(count, first, f, g)   the same, and gives every thread g's fold of the results
//
// Every thread runs the code between those calls. So that code must write no memory, and read none that the
// kernel writes: the emulation runs it once, and could not see such a race.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#ifdef __CUDACC__
#include "backend/cuda/kernels/device_block.cuh"
#define ACCLIMATE_DEVICE __device__ __forceinline__
#else
#include "backend/cuda/kernels/host_block.h"
#define ACCLIMATE_DEVICE inline
#endif

namespace acclimate::gpu {

constexpr float kNever = -std::numeric_limits<float>::infinity();
// 48 KB, which every device gives without being asked, less what reduce() uses.
constexpr int kMostSharedFloats = 12 * 1024 - 256;

template <typename F>
ACCLIMATE_DEVICE float sum_of(const Block& block, int count, const F& f) {
  return block.reduce(count, 0.0F, f, [](float a, float b) { return a + b; });
}

template <typename F>
ACCLIMATE_DEVICE float max_of(const Block& block, int count, const F& f) {
  return block.reduce(count, kNever, f, [](float a, float b) { return fmaxf(a, b); });
}

// Ties go to the lower index. With count > 0, it is an index even if the values are NaN.
template <typename F>
ACCLIMATE_DEVICE int argmax_of(const Block& block, int count, const F& f) {
  const auto ranked = [&](int index) {
    const auto bits = std::bit_cast<uint32_t>(f(index) + 0.0F);  // the sum turns −0 into 0
    const uint32_t rising = (bits >> 31U) != 0 ? ~bits : bits | 0x80000000U;
    return uint64_t{rising} << 32U | ~static_cast<uint32_t>(index);
  };
  const auto larger = [](uint64_t a, uint64_t b) { return a > b ? a : b; };
  return static_cast<int>(~static_cast<uint32_t>(block.reduce(count, uint64_t{0}, ranked, larger)));
}

// Defined in launch.cuh, for the kernels that a .cu file names. Returns null, or CUDA's reason for refusing.
template <typename Kernel>
const char* launch_on_stream(const Kernel& kernel, int blocks, void* stream);

}  // namespace acclimate::gpu
