#include "ops/activation.h"

#include <ATen/ops/gelu.h>
#include <ATen/ops/gelu_backward.h>
#include <ATen/ops/ones_like.h>

#include "gpu/operations.h"
#include "ops/kernels_cpu.h"

namespace acclimate::ops {
namespace {

void plain_bias_activation(Activation f, at::Tensor x, const at::Tensor& bias, const at::Tensor& slope) {
  x.add_(bias);
  if (f == Activation::kRelu) {
    if (slope.defined()) slope.copy_(x.gt(0));
    x.relu_();
  } else if (f == Activation::kTanh) {
    x.tanh_();
    if (slope.defined()) slope.fill_(1).sub_(x.square());
  } else {
    const char* approximation = f == Activation::kGeluTanh ? "tanh" : "none";
    if (slope.defined()) slope.copy_(at::gelu_backward(at::ones_like(x), x, approximation));
    at::gelu_(x, approximation);
  }
}

}  // namespace

void bias_activation(Activation f, const at::Tensor& x, const at::Tensor& bias, const at::Tensor& slope) {
  if (on_gpu(x)) {
    gpu::bias_activation(f, x, bias, slope);
  } else if (f == Activation::kGelu && fused_on_cpu(x)) {
    cpu::bias_gelu({x.size(0), x.size(1)}, floats(x), floats(bias), floats(slope));
  } else {
    plain_bias_activation(f, x, bias, slope);
  }
}

void activation_backward(const at::Tensor& gradient, const at::Tensor& slope,
                         const at::Tensor& bias_gradient) {
  if (on_gpu(gradient)) {
    gpu::activation_backward(gradient, slope, bias_gradient);
  } else if (fused_on_cpu(gradient)) {
    cpu::activation_backward({gradient.size(0), gradient.size(1)}, floats(gradient), floats(slope),
                             floats(bias_gradient));
  } else {
    bias_gradient.add_(gradient.mul_(slope).sum(0));
  }
}

}  // namespace acclimate::ops
