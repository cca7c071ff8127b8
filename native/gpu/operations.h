// The operations of ops/ on a GPU. Their headers there give the shapes and formulas.
#pragma once

#include "ops/activation.h"
#include "ops/attention.h"
#include "ops/norm.h"

namespace acclimate::gpu {

// The layer's weight in the type of the states that it multiplies.
at::Tensor operand(const ops::Affine& layer, at::ScalarType type);
// sum [rows, columns] += left · right, where `sum` is fp32 and the operands have 16 bits.
void add_product(const at::Tensor& left, const at::Tensor& right, at::Tensor sum);

void dropout(const at::Tensor& x, const ops::Dropout& dropout);

void bias_activation(ops::Activation f, const at::Tensor& x, const at::Tensor& bias, const at::Tensor& slope);
void activation_backward(const at::Tensor& gradient, const at::Tensor& slope,
                         const at::Tensor& bias_gradient);

void residual_norm(const ops::NormTape& tape, const at::Tensor& bias, const at::Tensor& residual,
                   const ops::Affine& norm, double epsilon, const at::Tensor& output);
void residual_norm_backward(const ops::NormTape& tape, const at::Tensor& gain, const at::Tensor& gradient,
                            const at::Tensor& x_gradient, const at::Tensor& bias_gradient,
                            const ops::Affine& norm_gradient);

// Rows of padding come out as zeros.
void attention(ops::AttentionTape& tape, const at::Tensor& context);
void attention_backward(const ops::AttentionTape& tape, const at::Tensor& context_gradient,
                        const at::Tensor& qkv_gradient);

}  // namespace acclimate::gpu
