#include "backend/machine.h"

#include <map>

#include "backend/cpu/cpu.h"
#include "backend/cuda/cuda.h"
#include "backend/cuda/runtime.h"

namespace acclimate {
namespace {

template <typename Kind>
const Backend& lasting(at::Device device) {
  static thread_local std::map<c10::DeviceIndex, Kind> made;
  return made.try_emplace(device.index(), device).first->second;
}

}  // namespace

const Backend& Backend::on(at::Device device) {
  if (backend_choice.plain) return lasting<Backend>(device);
  if (device.is_cuda() || backend_choice.emulation) return lasting<gpu::CudaBackend>(device);
  return lasting<cpu::CpuBackend>(device);
}

void free_spare_memory() {
  cpu::free_spare_buffers();
  gpu::cuda::free_unused();
}

bool is_out_of_device_memory(const c10::Error& error) {
  // CUDA and cuBLAS allocate some memory for themselves, and libtorch reports their failures as plain errors.
  const std::string_view message = error.what_without_backtrace();
  return dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
         message.find("out of memory") != std::string_view::npos ||
         message.find("CUBLAS_STATUS_ALLOC_FAILED") != std::string_view::npos;
}

}  // namespace acclimate
