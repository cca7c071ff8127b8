#include "ops/norm.h"

#include "gpu/operations.h"
#include "ops/kernels_cpu.h"

namespace acclimate::ops {

void residual_norm(const NormTape& tape, const at::Tensor& bias, const at::Tensor& residual,
                   const Affine& norm, double epsilon, const at::Tensor& output) {
  const at::Tensor& x = tape.normalized;
  if (on_gpu(x)) return gpu::residual_norm(tape, bias, residual, norm, epsilon, output);
  if (fused_on_cpu(x)) {
    cpu::residual_norm({x.size(0), x.size(1)}, {.x = floats(x),
                                                .bias = floats(bias),
                                                .residual = floats(residual),
                                                .gain = floats(norm.weight),
                                                .shift = floats(norm.bias),
                                                .inverse_deviation = floats(tape.inverse_deviation),
                                                .output = floats(output),
                                                .epsilon = static_cast<float>(epsilon),
                                                .mask = tape.dropout.mask()});
    return;
  }
  dropout(x.add_(bias), tape.dropout);
  x.add_(residual);
  x.sub_(x.mean(1, true));
  tape.inverse_deviation.copy_(x.square().mean(1, true).add_(epsilon).rsqrt_());
  output.copy_(x.mul_(tape.inverse_deviation)).mul_(norm.weight).add_(norm.bias);
}

void residual_norm_backward(const NormTape& tape, const at::Tensor& gain, const at::Tensor& gradient,
                            const at::Tensor& x_gradient, const at::Tensor& bias_gradient,
                            const Affine& norm_gradient) {
  if (on_gpu(gradient)) {
    return gpu::residual_norm_backward(tape, gain, gradient, x_gradient, bias_gradient, norm_gradient);
  }
  if (fused_on_cpu(gradient)) {
    cpu::residual_norm_backward({gradient.size(0), gradient.size(1)},
                                {.gradient = floats(gradient),
                                 .normalized = floats(tape.normalized),
                                 .inverse_deviation = floats(tape.inverse_deviation),
                                 .gain = floats(gain),
                                 .x_gradient = floats(x_gradient),
                                 .bias_gradient = floats(bias_gradient),
                                 .gain_gradient = floats(norm_gradient.weight),
                                 .shift_gradient = floats(norm_gradient.bias),
                                 .mask = tape.dropout.mask()});
    return;
  }
  norm_gradient.weight.add_(gradient.mul(tape.normalized).sum(0));
  norm_gradient.bias.add_(gradient.sum(0));
  gradient.mul_(gain);
  const at::Tensor along = gradient.mul(tape.normalized).mean(1, true);
  gradient.sub_(gradient.mean(1, true)).sub_(tape.normalized.mul(along)).mul_(tape.inverse_deviation);
  dropout(x_gradient.copy_(gradient), tape.dropout);
  bias_gradient.add_(x_gradient.sum(0));
}

}  // namespace acclimate::ops
