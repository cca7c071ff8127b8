// Each operation has a plain ATen twin, which runs on any device and is the reference for its fused kernels.
#pragma once

#include <ATen/core/Tensor.h>

#include <array>
#include <memory>

#include "gpu/emulation.h"

namespace acclimate::ops {

// Tests set this to run the twins where a fused kernel exists.
inline thread_local bool plain_only = false;

// Whether work on this device takes the path of gpu/.
inline bool on_gpu(at::Device device) { return (device.is_cuda() || gpu::emulation.on) && !plain_only; }
inline bool on_gpu(const at::Tensor& tensor) { return on_gpu(tensor.device()); }
inline bool fused_on_cpu(const at::Tensor& tensor) {
  return tensor.is_cpu() && !plain_only && !on_gpu(tensor);
}

inline float* floats(const at::Tensor& tensor) {
  if (!tensor.defined()) return nullptr;
  TORCH_CHECK(tensor.is_contiguous(), "a fused kernel needs contiguous tensors");
  return tensor.data_ptr<float>();
}

// What the matrix products of the layers round their operands to. Sums are never rounded.
enum class Precision : uint8_t { kFp32, kBf16, kInt8 };
constexpr std::array<std::pair<const char*, Precision>, 3> kPrecisions = {
    {{"fp32", Precision::kFp32}, {"bf16", Precision::kBf16}, {"int8", Precision::kInt8}}};

// A weight in the form that some product reads, made on first use.
struct Prepared {
  Precision precision = Precision::kFp32;
  at::Tensor values;
  // Never replaced, since a graph may hold their addresses.
  at::Tensor gpu_bf16{};
  at::Tensor gpu_fp16{};
};

// A linear layer's [out, in] matrix or a layer norm's gain, with its bias.
struct Affine {
  at::Tensor weight;
  at::Tensor bias;
  // Shared by the copies that share `weight`. Null for a weight that is being trained.
  std::shared_ptr<Prepared> prepared;
  // While a GPU trains it: the weight in 16 bits.
  at::Tensor halves{};
};

}  // namespace acclimate::ops
