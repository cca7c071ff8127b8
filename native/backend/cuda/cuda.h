// A GPU, or its emulation on the host. All work goes to the device's current stream, and nothing waits for
// it.
//
// The emulation runs the same kernels under kernels/host_block.h. Its graphs are recordings of libtorch's
// calls and of the launches.
#pragma once

#include "backend/machine.h"

namespace acclimate::gpu {

class CudaBackend final : public Backend {
 public:
  using Backend::Backend;

  bool waits() const override { return false; }
  at::ScalarType activation_type(std::optional<Precision> precision) const override;
  Shape bucket_of(const Shape& shape) const override;
  std::unique_ptr<Graphs> graphs() const override;
  void seed(uint64_t seed) const override;
  at::Tensor scratch(at::IntArrayRef sizes, at::ScalarType type) const override;
  int64_t free_bytes() const override;
  void upload(std::span<const std::byte> bytes, const at::Tensor& into) const override;
  Arriving download(const at::Tensor& values) const override;
  at::Tensor operand(const Weight& weight, at::ScalarType type) const override;
  void multiply(Precision precision, const at::Tensor& left, const at::Tensor& right, at::Tensor out,
                bool accumulate) const override;
  void dropout(const at::Tensor& x, const Dropout& dropout) const override;
  void activate(Activation f, at::Tensor x, const at::Tensor& bias, const at::Tensor& slope) const override;
  void activate_backward(const at::Tensor& gradient, const at::Tensor& slope,
                         const at::Tensor& bias_gradient) const override;
  void normalize(const Norm& norm, const at::Tensor& x, const at::Tensor& residual,
                 const NormParameters& parameters, double epsilon, const at::Tensor& output) const override;
  void normalize_backward(const Norm& norm, const at::Tensor& gradient, const at::Tensor& x_gradient,
                          const NormParameters& gradients) const override;
  at::Tensor attend(const Attention& attention, std::vector<at::Tensor>* kept) const override;
  std::vector<at::Tensor> attend_backward(const Attention& attention, std::span<const at::Tensor> kept,
                                          const at::Tensor& gradient) const override;
  std::unique_ptr<ChainKernels> chains(const crf::Scheme& scheme) const override;

 private:
  int capability() const;
};

inline Emulation emulation() { return backend_choice.emulation.value_or(Emulation{}); }
std::unique_ptr<Graphs> emulated_graphs();
// While an emulated graph is being captured: what its replay does.
inline thread_local std::vector<std::function<void()>>* recording = nullptr;

inline at::Tensor scratch(at::Device device, at::IntArrayRef sizes, at::ScalarType type = at::kFloat) {
  return CudaBackend(device).scratch(sizes, type);
}

template <typename T>
at::Tensor uploaded(at::Device device, const std::vector<T>& values) {
  at::Tensor tensor = scratch(device, {std::ssize(values)}, c10::CppTypeToScalarType<T>());
  CudaBackend(device).upload(std::as_bytes(std::span(values)), tensor);
  return tensor;
}

}  // namespace acclimate::gpu
