// Memory, matrix products and autograd.
#include <ATen/core/grad_mode.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/mm.h>
#include <c10/core/InferenceMode.h>

#include "backend/backend.h"

namespace acclimate {

at::Tensor Backend::scratch(at::IntArrayRef sizes, at::ScalarType type) const {
  return at::empty(sizes, at::TensorOptions(device_).dtype(type));
}

void Backend::upload(std::span<const std::byte> bytes, const at::Tensor& into) const {
  into.copy_(at::from_blob(const_cast<std::byte*>(bytes.data()), into.sizes(), into.scalar_type()));
}

Arriving Backend::download(const at::Tensor& values) const {
  return {values.cpu(), [](bool) { return true; }};
}

at::Tensor Backend::operand(const Weight& weight, at::ScalarType) const { return weight.values.flatten(1); }

void Backend::linear(Precision, const at::Tensor& x, const Weight& weight, const at::Tensor& bias,
                     at::Tensor y) const {
  const at::Tensor right = operand(weight, x.scalar_type()).t();
  if (bias.defined()) {
    at::addmm_out(y, bias.to(x.scalar_type()), x, right);
  } else {
    at::mm_out(y, x, right);
  }
}

void Backend::multiply(Precision, const at::Tensor& left, const at::Tensor& right, at::Tensor out,
                       bool accumulate) const {
  if (accumulate) {
    out.addmm_(left, right);
  } else {
    at::mm_out(out, left, right);
  }
}

void Backend::add_scaled(const at::Tensor& sum, const at::Tensor& x, const at::Tensor& factor) const {
  if (waits()) {
    sum.add_(x, factor.item());
  } else {
    sum.addcmul_(x, factor);
  }
}

std::vector<at::Tensor> differentiate(const Formula& formula, std::vector<at::Tensor> inputs,
                                      const at::Tensor& gradient) {
  const c10::InferenceMode with_autograd(false);
  // On this thread, so that it can be part of a graph.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  // Autograd refuses what was made in inference mode, and takes a copy of it.
  for (at::Tensor& input : inputs) {
    if (input.defined()) input = input.clone().requires_grad_(input.is_floating_point());
  }
  formula(inputs).backward(gradient.clone());
  for (at::Tensor& input : inputs) {
    if (input.defined()) input = input.grad().defined() ? input.grad().contiguous() : at::Tensor();
  }
  return inputs;
}

}  // namespace acclimate
