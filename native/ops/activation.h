#pragma once

#include <cstdint>

#include "ops/dispatch.h"

namespace acclimate::ops {

enum class Activation : uint8_t { kGelu, kGeluTanh, kRelu, kTanh };

// x [rows, width] ← f(x + bias). If `slope` is defined, slope ← f′(x + bias), which is all that the backward
// pass needs.
void bias_activation(Activation f, const at::Tensor& x, const at::Tensor& bias, const at::Tensor& slope);

// gradient ← gradient ∘ slope; bias_gradient += the sum of its rows.
void activation_backward(const at::Tensor& gradient, const at::Tensor& slope,
                         const at::Tensor& bias_gradient);

}  // namespace acclimate::ops
