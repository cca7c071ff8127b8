// output = LayerNorm(dropout(x + bias) + residual), the end of each half of a layer. All are [rows, width].
#pragma once

#include "ops/dropout.h"

namespace acclimate::ops {

// With s the sum under the norm: normalized = (s − mean s) / deviation s.
struct NormTape {
  at::Tensor normalized;         // holds x on entry
  at::Tensor inverse_deviation;  // [rows, 1]
  Dropout dropout;
};

// `output` may be `residual`.
void residual_norm(const NormTape& tape, const at::Tensor& bias, const at::Tensor& residual,
                   const Affine& norm, double epsilon, const at::Tensor& output);

// `gradient` holds the output's on entry and the residual's on return. The parameters' gradients are added
// to.
void residual_norm_backward(const NormTape& tape, const at::Tensor& gain, const at::Tensor& gradient,
                            const at::Tensor& x_gradient, const at::Tensor& bias_gradient,
                            const Affine& norm_gradient);

}  // namespace acclimate::ops
