#include "ops/linear.h"

#include <ATen/ops/addmm.h>
#include <ATen/ops/mm.h>

#include "gpu/operations.h"
#include "ops/linear_cpu.h"

namespace acclimate::ops {
namespace {

void multiply(Precision precision, const at::Tensor& left, const at::Tensor& right, at::Tensor out,
              bool accumulate) {
  if (fused_on_cpu(out) && cpu::multiply(precision, left, right, out, accumulate)) return;
  if (left.dtype() != out.dtype()) {
    gpu::add_product(left, right, out);
  } else if (accumulate) {
    out.addmm_(left, right);
  } else {
    at::mm_out(out, left, right);
  }
}

}  // namespace

void project(Precision precision, const at::Tensor& x, const Affine& layer, at::Tensor y) {
  if (fused_on_cpu(y) && cpu::linear(precision, x, layer, false, y)) return;
  at::mm_out(y, x, gpu::operand(layer, x.scalar_type()).t());
}

void linear(Precision precision, const at::Tensor& x, const Affine& layer, at::Tensor y) {
  if (fused_on_cpu(y) && cpu::linear(precision, x, layer, true, y)) return;
  at::addmm_out(y, layer.bias.to(x.scalar_type()), x, gpu::operand(layer, x.scalar_type()).t());
}

void input_gradient(Precision precision, const at::Tensor& y_gradient, const Affine& layer,
                    at::Tensor x_gradient, bool accumulate) {
  multiply(precision, y_gradient, gpu::operand(layer, y_gradient.scalar_type()), std::move(x_gradient),
           accumulate);
}

void add_weight_gradient(Precision precision, const at::Tensor& y_gradient, const at::Tensor& x,
                         const at::Tensor& gradient) {
  multiply(precision, y_gradient.t(), x, gradient, true);
}

void add_bias_gradient(const at::Tensor& y_gradient, const at::Tensor& gradient) {
  gradient.add_(y_gradient.sum(0, false, at::kFloat));
}

}  // namespace acclimate::ops
