// For tests: the GPU path on the host's memory. Kernels run under kernels/host_block.h, and graphs are
// recordings of libtorch's calls and of the launches.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace acclimate::gpu {

// Mirrors Emulation in src/engine/commands.ts, which explains each field.
struct Emulation {
  bool on = false;
  int capability = 80;
  bool backwards = false;
  bool eager = false;
  int64_t memory = int64_t{1} << 30;
  int64_t largest_buffer = int64_t{1} << 30;
};

inline thread_local Emulation emulation;

// While an emulated graph is being captured: what its replay does.
inline thread_local std::vector<std::function<void()>>* recording = nullptr;

}  // namespace acclimate::gpu
