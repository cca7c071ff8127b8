// The launches of the kernels that treat each row alone.
#include "backend/cuda/kernels/activation.h"
#include "backend/cuda/kernels/norm.h"
#include "backend/cuda/launch.h"

namespace acclimate::gpu {
namespace {

// Into how many groups a kernel that sums over rows splits them: enough to fill a device, and no more, since
// each group's sum goes through memory.
int groups_for(int64_t rows, int most) { return static_cast<int>(std::clamp<int64_t>(rows / 4, 1, most)); }

}  // namespace

void add_rows(const at::Tensor& partial, std::initializer_list<at::Tensor> totals) {
  AddRows kernel{.partial = pointer<float>(partial),
                 .rows = static_cast<int>(partial.size(0)),
                 .width = static_cast<int>(partial.size(1)),
                 .stretch = static_cast<int>(totals.begin()->numel()),
                 .totals = {}};
  std::ranges::transform(totals, kernel.totals, pointer<float>);
  launch(partial.device(), blocks_for(kernel.width, AddRows::kColumns), kernel);
}

void CudaBackend::dropout(const at::Tensor& x, const Dropout& dropout) const {
  if (dropout.rate == 0) return;
  launch(x.device(), x.size(0), Drop{.quads = quads_of(x), .x = values(x), .mask = dropout.mask()});
}

void CudaBackend::activate(Activation f, at::Tensor x, const at::Tensor& bias,
                           const at::Tensor& slope) const {
  launch(x.device(), x.size(0),
         BiasActivation{
             .f = f, .quads = quads_of(x), .x = values(x), .bias = values(bias), .slope = values(slope)});
}

void CudaBackend::activate_backward(const at::Tensor& gradient, const at::Tensor& slope,
                                    const at::Tensor& bias_gradient) const {
  const int quads = quads_of(gradient);
  const int groups = groups_for(gradient.size(0), 512);
  const at::Tensor partial = scratch({groups, gradient.size(1)}, at::kFloat);
  launch(gradient.device(), groups * blocks_for(quads, ActivationBackward::kThreads),
         ActivationBackward{.rows = static_cast<int>(gradient.size(0)),
                            .quads = quads,
                            .groups = groups,
                            .gradient = values(gradient),
                            .slope = values(slope),
                            .partial = values(partial)});
  add_rows(partial, {bias_gradient});
}

void CudaBackend::normalize(const Norm& norm, const at::Tensor& x, const at::Tensor& residual,
                            const NormParameters& parameters, double epsilon,
                            const at::Tensor& output) const {
  launch(output.device(), output.size(0),
         ResidualNorm{.quads = quads_of(output),
                      .x = values(x),
                      .normalized = values(norm.normalized),
                      .bias = values(parameters.bias),
                      .residual = values(residual),
                      .gain = values(parameters.gain),
                      .shift = values(parameters.shift),
                      .inverse_deviation = pointer<float>(norm.inverse_deviation),
                      .output = values(output),
                      .epsilon = static_cast<float>(epsilon),
                      .mask = norm.dropout.mask()});
}

void CudaBackend::normalize_backward(const Norm& norm, const at::Tensor& gradient,
                                     const at::Tensor& x_gradient, const NormParameters& gradients) const {
  const int groups = groups_for(gradient.size(0), 1024);
  const at::Tensor partial = scratch({groups, 3 * gradient.size(1)}, at::kFloat);
  launch(gradient.device(), groups,
         ResidualNormBackward{.rows = static_cast<int>(gradient.size(0)),
                              .quads = quads_of(gradient),
                              .groups = groups,
                              .gradient = values(gradient),
                              .normalized = values(norm.normalized),
                              .inverse_deviation = pointer<float>(norm.inverse_deviation),
                              .gain = values(norm.gain),
                              .x_gradient = values(x_gradient),
                              .partial = values(partial),
                              .mask = norm.dropout.mask()});
  add_rows(partial, {gradients.gain, gradients.shift, gradients.bias});
}

}  // namespace acclimate::gpu
