// The fused CPU kernels, on contiguous row-major floats. Each operation's header gives its formula.
#pragma once

#include <cstdint>
#include <span>

#include "ops/mask.h"

namespace acclimate::ops::cpu {

struct Shape {
  int64_t rows;
  int64_t width;
};

void dropout(Shape shape, float* x, Mask mask);

// `slope` may be null.
void bias_gelu(Shape shape, float* x, const float* bias, float* slope);
void activation_backward(Shape shape, float* gradient, const float* slope, float* bias_gradient);

struct Norm {
  float* x;
  const float* bias;
  const float* residual;
  const float* gain;
  const float* shift;
  float* inverse_deviation;
  float* output;
  float epsilon;
  Mask mask;
};
void residual_norm(Shape shape, const Norm& norm);

struct NormBackward {
  float* gradient;
  const float* normalized;
  const float* inverse_deviation;
  const float* gain;
  float* x_gradient;
  float* bias_gradient;
  float* gain_gradient;
  float* shift_gradient;
  Mask mask;
};
void residual_norm_backward(Shape shape, const NormBackward& norm);

struct Attention {
  const float* qkv;
  std::span<const int64_t> offsets;
  int64_t heads;
  int64_t head_size;
  Mask mask;
};
void attention(const Attention& attention, float* context);
void attention_backward(const Attention& attention, const float* context_gradient, float* qkv_gradient);

}  // namespace acclimate::ops::cpu
