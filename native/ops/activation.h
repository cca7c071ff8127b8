#pragma once

#include "ops/activation_kind.h"
#include "ops/dispatch.h"

namespace acclimate::ops {

// x [rows, width] ← f(x + bias). If `slope` is defined, slope ← f′(x + bias), which is all that the backward
// pass needs.
void bias_activation(Activation f, const at::Tensor& x, const at::Tensor& bias, const at::Tensor& slope);

// gradient ← gradient ∘ slope; bias_gradient += the sum of its rows.
void activation_backward(const at::Tensor& gradient, const at::Tensor& slope,
                         const at::Tensor& bias_gradient);

}  // namespace acclimate::ops
