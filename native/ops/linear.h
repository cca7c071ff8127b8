// Every matrix product of the model. x is [rows, in], a weight [out, in], y [rows, out].
// int8 is for the forward pass of weights that are not being trained; elsewhere it means fp32.
// On a GPU, x and y may have 16 bits, and their type decides. The parameters' gradients are always fp32.
#pragma once

#include "ops/dispatch.h"

namespace acclimate::ops {

// y ← x · weightᵀ, for a bias that the next kernel adds.
void project(Precision precision, const at::Tensor& x, const Affine& layer, at::Tensor y);

// y ← x · weightᵀ + bias
void linear(Precision precision, const at::Tensor& x, const Affine& layer, at::Tensor y);

// x_gradient ← y_gradient · weight, added to what it holds if `accumulate`.
void input_gradient(Precision precision, const at::Tensor& y_gradient, const Affine& layer,
                    at::Tensor x_gradient, bool accumulate = false);

// gradient += y_gradientᵀ · x
void add_weight_gradient(Precision precision, const at::Tensor& y_gradient, const at::Tensor& x,
                         const at::Tensor& gradient);

// gradient += the sum of y_gradient's rows
void add_bias_gradient(const at::Tensor& y_gradient, const at::Tensor& gradient);

}  // namespace acclimate::ops
