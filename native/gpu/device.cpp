#include "gpu/device.h"

#include <ATen/Context.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>

#include <cstring>
#include <mutex>

#include "core/failure.h"
#include "gpu/cuda.h"

namespace acclimate::gpu {

int capability(at::Device device) {
  return device.is_cuda() ? cuda::installation().devices.at(device.index()).capability : emulation.capability;
}

int64_t free_bytes(at::Device device) {
  return device.is_cuda() ? cuda::free_bytes(device) : emulation.memory;
}

at::ScalarType activation_type(at::Device device, std::optional<ops::Precision> precision) {
  if (precision == ops::Precision::kFp32) return at::kFloat;
  return capability(device) >= 80 ? at::kBFloat16 : at::kHalf;
}

at::Tensor scratch(at::Device device, at::IntArrayRef sizes, at::ScalarType dtype) {
  at::Tensor tensor = at::empty(sizes, at::TensorOptions(device).dtype(dtype));
  if (device.is_cuda()) return tensor;
  TORCH_CHECK_WITH(OutOfMemoryError, static_cast<int64_t>(tensor.nbytes()) <= emulation.largest_buffer,
                   "The emulated device is out of memory.");
  std::memset(tensor.data_ptr(), 0xff, tensor.nbytes());
  return tensor;
}

void upload(std::span<const std::byte> bytes, const at::Tensor& into) {
  require(recording == nullptr, "no upload inside a graph");
  require(bytes.size() == into.nbytes(), "as many values as their tensor holds");
  if (bytes.empty()) return;
  const c10::DeviceGuard guard(into.device());
  // libtorch does not hand a pinned buffer out again until the copy from it has ended.
  const at::Tensor host = at::empty(into.sizes(), at::dtype(into.dtype()).pinned_memory(into.is_cuda()));
  std::memcpy(host.data_ptr(), bytes.data(), bytes.size());
  into.copy_(host, /*non_blocking=*/true);
}

void concatenate(const std::vector<at::Tensor>& pieces, const at::Tensor& out) {
  int64_t rows = 0;
  for (const at::Tensor& piece : pieces) rows += piece.size(0);
  at::Tensor filled = out.narrow(0, 0, rows);
  if (pieces.front().dtype() == out.dtype()) {
    at::cat_out(filled, pieces);
  } else {
    filled.copy_(at::cat(pieces));
  }
}

void seed_generator(at::Device device, uint64_t seed) {
  if (!device.is_cuda()) return;
  at::Generator generator = at::globalContext().defaultGenerator(device);
  const std::scoped_lock lock(generator.mutex());
  generator.set_current_seed(seed);
}

bool is_out_of_memory(const c10::Error& error) {
  // CUDA and cuBLAS allocate some memory for themselves, and libtorch reports their failures as plain errors.
  const std::string_view message = error.what_without_backtrace();
  return dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
         message.find("out of memory") != std::string_view::npos ||
         message.find("CUBLAS_STATUS_ALLOC_FAILED") != std::string_view::npos;
}

void within_memory(int64_t& most_tokens, int64_t batch_tokens, int64_t least_tokens,
                   const std::function<void()>& work, const std::function<void()>& shed) {
  for (bool has_shed = false;; has_shed = true) {
    try {
      work();
      return;
    } catch (const c10::Error& error) {
      if (!is_out_of_memory(error)) throw;
    }
    shed();
    cuda::free_unused();
    const int64_t tried = std::min(most_tokens, batch_tokens);
    if (tried <= least_tokens && has_shed) {
      throw Failure(
          "OUT_OF_MEMORY",
          "The GPU ran out of memory, even on one sentence at a time. Lower cacheMegabytes, freeze more "
          "layers, stop other programs on the GPU, or use device \"cpu\".");
    }
    if (tried > least_tokens) most_tokens = std::max(tried / 2, least_tokens);
  }
}

}  // namespace acclimate::gpu
