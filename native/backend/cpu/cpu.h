// Fused kernels for the processor. Each sums in an order that does not depend on the batch.
#pragma once

#include "backend/backend.h"

namespace acclimate::cpu {

class CpuBackend final : public Backend {
 public:
  using Backend::Backend;

  at::Tensor scratch(at::IntArrayRef sizes, at::ScalarType type) const override;
  void linear(Precision precision, const at::Tensor& x, const Weight& weight, const at::Tensor& bias,
              at::Tensor y) const override;
  void multiply(Precision precision, const at::Tensor& left, const at::Tensor& right, at::Tensor out,
                bool accumulate) const override;
  void dropout(const at::Tensor& x, const Dropout& dropout) const override;
  void activate(Activation f, at::Tensor x, const at::Tensor& bias, const at::Tensor& slope) const override;
  void activate_backward(const at::Tensor& gradient, const at::Tensor& slope,
                         const at::Tensor& bias_gradient) const override;
  at::Tensor gate(Activation f, const at::Tensor& x) const override;
  at::Tensor gate_backward(Activation f, const at::Tensor& x, const at::Tensor& gradient) const override;
  void normalize(const Norm& norm, const at::Tensor& x, const at::Tensor& residual,
                 const NormParameters& parameters, double epsilon, const at::Tensor& output) const override;
  void normalize_backward(const Norm& norm, const at::Tensor& gradient, const at::Tensor& x_gradient,
                          const NormParameters& gradients) const override;
  void rotate(const at::Tensor& qkv, const at::Tensor& positions, const at::Tensor& cosines,
              const at::Tensor& sines) const override;
  at::Tensor attend(const Attention& attention, std::vector<at::Tensor>* kept) const override;
  std::vector<at::Tensor> attend_backward(const Attention& attention, std::span<const at::Tensor> kept,
                                          const at::Tensor& gradient) const override;
};

void free_spare_buffers();

// Null for an undefined tensor.
inline float* floats(const at::Tensor& tensor) {
  if (!tensor.defined()) return nullptr;
  TORCH_CHECK(tensor.is_contiguous(), "a fused kernel needs contiguous tensors");
  return tensor.data_ptr<float>();
}

}  // namespace acclimate::cpu
