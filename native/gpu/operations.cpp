#include "gpu/operations.h"

#include <ATen/ops/addmm.h>

#include "gpu/kernels/activation.h"
#include "gpu/kernels/norm.h"
#include "gpu/launch.h"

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

at::Tensor operand(const ops::Affine& layer, at::ScalarType type) {
  if (type == at::kFloat) return layer.weight;
  if (layer.halves.defined()) return layer.halves;
  if (!layer.prepared) return layer.weight.to(type);
  at::Tensor& kept = type == at::kHalf ? layer.prepared->gpu_fp16 : layer.prepared->gpu_bf16;
  if (!kept.defined()) {
    require(recording == nullptr, "no weight made inside a graph");
    kept = layer.weight.to(type);
  }
  return kept;
}

void add_product(const at::Tensor& left, const at::Tensor& right, at::Tensor sum) {
  if (sum.is_cuda()) {
    at::addmm_out(sum, sum, left, right, at::kFloat);
  } else {
    sum.addmm_(left.to(at::kFloat), right.to(at::kFloat));  // libtorch mixes types only on CUDA
  }
}

void dropout(const at::Tensor& x, const ops::Dropout& dropout) {
  launch(x.device(), x.size(0), Drop{.quads = quads_of(x), .x = values(x), .mask = dropout.mask()});
}

void bias_activation(ops::Activation f, const at::Tensor& x, const at::Tensor& bias,
                     const at::Tensor& slope) {
  launch(x.device(), x.size(0),
         BiasActivation{
             .f = f, .quads = quads_of(x), .x = values(x), .bias = values(bias), .slope = values(slope)});
}

void activation_backward(const at::Tensor& gradient, const at::Tensor& slope,
                         const at::Tensor& bias_gradient) {
  const int quads = quads_of(gradient);
  const int groups = groups_for(gradient.size(0), 512);
  const at::Tensor partial = scratch(gradient.device(), {groups, gradient.size(1)});
  launch(gradient.device(), groups * blocks_for(quads, ActivationBackward::kThreads),
         ActivationBackward{.rows = static_cast<int>(gradient.size(0)),
                            .quads = quads,
                            .groups = groups,
                            .gradient = values(gradient),
                            .slope = values(slope),
                            .partial = values(partial)});
  add_rows(partial, {bias_gradient});
}

void residual_norm(const ops::NormTape& tape, const at::Tensor& bias, const at::Tensor& residual,
                   const ops::Affine& norm, double epsilon, const at::Tensor& output) {
  launch(output.device(), output.size(0),
         ResidualNorm{.quads = quads_of(output),
                      .x = values(tape.normalized),
                      .bias = values(bias),
                      .residual = values(residual),
                      .gain = values(norm.weight),
                      .shift = values(norm.bias),
                      .inverse_deviation = pointer<float>(tape.inverse_deviation),
                      .output = values(output),
                      .epsilon = static_cast<float>(epsilon),
                      .mask = tape.dropout.mask()});
}

void residual_norm_backward(const ops::NormTape& tape, const at::Tensor& gain, const at::Tensor& gradient,
                            const at::Tensor& x_gradient, const at::Tensor& bias_gradient,
                            const ops::Affine& norm_gradient) {
  const int groups = groups_for(gradient.size(0), 1024);
  const at::Tensor partial = scratch(gradient.device(), {groups, 3 * gradient.size(1)});
  launch(gradient.device(), groups,
         ResidualNormBackward{.rows = static_cast<int>(gradient.size(0)),
                              .quads = quads_of(gradient),
                              .groups = groups,
                              .gradient = values(gradient),
                              .normalized = values(tape.normalized),
                              .inverse_deviation = pointer<float>(tape.inverse_deviation),
                              .gain = values(gain),
                              .x_gradient = values(x_gradient),
                              .partial = values(partial),
                              .mask = tape.dropout.mask()});
  add_rows(partial, {norm_gradient.weight, norm_gradient.bias, bias_gradient});
}

}  // namespace acclimate::gpu
