// All that needs CUDA's own headers. In a build without CUDA there are no devices.
#pragma once

#include <c10/core/Device.h>

#include "backend/machine.h"

namespace acclimate::gpu::cuda {

void* current_stream(c10::Device device);
// Counts what libtorch's allocator holds unused.
int64_t free_bytes(c10::Device device);
// Gives the allocator's spare memory back to the driver.
void free_unused();

std::unique_ptr<Graphs> graphs(c10::Device device);

}  // namespace acclimate::gpu::cuda
