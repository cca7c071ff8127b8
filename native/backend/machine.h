// What this machine has, and which backend a job gets on it.
#pragma once

#include <c10/util/Exception.h>

#include <string>
#include <vector>

#include "backend/backend.h"

namespace acclimate {

// The GPU that the host pretends to be. Mirrors Emulation in src/engine/commands.ts, which explains each
// field.
struct Emulation {
  int capability = 80;
  bool backwards = false;
  bool eager = false;
  int64_t memory = int64_t{1} << 30;
  int64_t largest_buffer = int64_t{1} << 30;
};

// By default, the fastest for each device.
struct BackendChoice {
  bool plain = false;
  std::optional<Emulation> emulation;
};
inline thread_local BackendChoice backend_choice;

struct Card {
  std::string name;
  int capability;  // ten times the major number, plus the minor
  int64_t memory_bytes;
};

struct CudaInstallation {
  std::string version;  // of the toolkit that built the addon; empty if none did
  std::string problem;  // CUDA's reason for finding no device
  std::vector<Card> devices;
};
const CudaInstallation& cuda_installation();

// The name of the matrix kernels that a precision gets on this processor, or null if it has none for it.
const char* matrix_kernels(Precision precision);

// Gives every device's spare memory back to the system.
void free_spare_memory();
bool is_out_of_device_memory(const c10::Error& error);

}  // namespace acclimate
