// From tensors to a kernel's arguments, and the launch on the device or under the emulation.
#pragma once

#include <c10/core/DeviceGuard.h>

#include <algorithm>

#include "backend/cuda/cuda.h"
#include "backend/cuda/kernels/values.h"
#include "backend/cuda/runtime.h"
#include "core/failure.h"

namespace acclimate::gpu {

// Null for an undefined tensor.
template <typename T>
T* pointer(const at::Tensor& tensor) {
  if (!tensor.defined()) return nullptr;
  require(tensor.is_contiguous(), "contiguous tensors for a kernel");
  require(std::is_class_v<T> || tensor.element_size() == sizeof(T), "a tensor of another type for a kernel");
  return static_cast<T*>(tensor.data_ptr());
}

inline Values values(const at::Tensor& tensor) {
  if (!tensor.defined()) return {};
  const at::ScalarType type = tensor.scalar_type();
  require(tensor.is_contiguous() && (type == at::kFloat || type == at::kBFloat16 || type == at::kHalf) &&
              reinterpret_cast<uintptr_t>(tensor.data_ptr()) % (4 * tensor.element_size()) == 0,
          "contiguous, aligned floats for a kernel");
  return {tensor.data_ptr(), type == at::kFloat  ? Format::kFp32
                             : type == at::kHalf ? Format::kFp16
                                                 : Format::kBf16};
}

[[noreturn]] inline void unsupported(const std::string& why) {
  throw Failure("MODEL_UNSUPPORTED", "This model cannot run on a GPU: " + why + ". Use device \"cpu\".");
}

// In a row.
inline int quads_of(const at::Tensor& matrix) {
  if (matrix.size(1) % 4 != 0) unsupported("the widths of its layers are not multiples of 4");
  return static_cast<int>(matrix.size(1) / 4);
}

inline int64_t blocks_for(int64_t items, int64_t each) { return (items + each - 1) / each; }

template <typename Kernel>
void emulate(const Kernel& kernel, int blocks) {
  constexpr float kUnset = std::numeric_limits<float>::quiet_NaN();
  constexpr int kGuardQuads = 16;
  const bool backwards = emulation().backwards;
  std::vector<Quad> shared(blocks_for(kernel.shared_floats(), 4) + kGuardQuads);
  for (int turn = 0; turn < blocks; ++turn) {
    std::ranges::fill(shared, Quad{{kUnset, kUnset, kUnset, kUnset}});
    const int index = backwards ? blocks - 1 - turn : turn;
    kernel.run(Block(index, Kernel::kThreads, shared.data(), backwards));
    for (size_t at = kernel.shared_floats(); at < 4 * shared.size(); ++at) {
      require(std::isnan(shared[at / 4].at[at % 4]), "a kernel to stay within its shared memory");
    }
  }
}

template <typename Kernel>
void launch(at::Device device, int64_t blocks, const Kernel& kernel) {
  if (kernel.shared_floats() > kMostSharedFloats) unsupported("its layers are too wide");
  require(blocks <= std::numeric_limits<int>::max(), "fewer blocks than a grid holds");
  if (blocks == 0) return;
  const auto count = static_cast<int>(blocks);
  if (device.is_cpu()) {
    emulate(kernel, count);
    if (recording != nullptr) recording->emplace_back([kernel, count] { emulate(kernel, count); });
    return;
  }
  const c10::DeviceGuard guard(device);
  [[maybe_unused]] void* stream = cuda::current_stream(device);
#ifdef ACCLIMATE_CUDA
  const char* refusal = launch_on_stream(kernel, count, stream);
  TORCH_CHECK(refusal == nullptr, "A CUDA kernel did not start: ", refusal, ". Run \"acclimate doctor\".");
#endif
}

// Adds the rows of `partial` to the totals, which lie side by side in them. All but the last are of one size.
void add_rows(const at::Tensor& partial, std::initializer_list<at::Tensor> totals);

}  // namespace acclimate::gpu
