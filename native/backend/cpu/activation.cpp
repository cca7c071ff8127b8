#include <cmath>

#include "backend/cpu/rows.h"

namespace acclimate::cpu {
namespace {

struct Normal {
  float cumulative;
  float density;
};

// Φ(x) and φ(x) from one exponential. Abramowitz and Stegun 26.2.17, whose error is under 7.5e-8.
ACCLIMATE_INLINE Normal standard_normal(float x) {
  const float density = 0.398942280F * exp_of_negative(-0.5F * x * x);
  const float t = 1.0F / (1.0F + 0.2316419F * std::fabs(x));
  const float series =
      t * (0.319381530F + t * (-0.356563782F + t * (1.781477937F + t * (-1.821255978F + t * 1.330274429F))));
  const float tail = density * series;
  return {x < 0 ? tail : 1.0F - tail, density};
}

ACCLIMATE_VECTORIZED void gelu_row(float* x, const float* bias, int64_t width) {
#pragma omp simd
  for (int64_t i = 0; i < width; ++i) {
    const float value = x[i] + bias[i];
    x[i] = value * standard_normal(value).cumulative;
  }
}

ACCLIMATE_VECTORIZED void gelu_row_with_slope(float* x, const float* bias, float* slope, int64_t width) {
  for (int64_t i = 0; i < width; ++i) {
    const float value = x[i] + bias[i];
    const Normal normal = standard_normal(value);
    x[i] = value * normal.cumulative;
    slope[i] = normal.cumulative + value * normal.density;
  }
}

ACCLIMATE_VECTORIZED void backward_row(float* gradient, const float* slope, float* sum, int64_t width) {
#pragma omp simd
  for (int64_t i = 0; i < width; ++i) {
    gradient[i] *= slope[i];
    sum[i] += gradient[i];
  }
}

ACCLIMATE_VECTORIZED void gate_row(const float* x, float* out, int64_t width) {
#pragma omp simd
  for (int64_t i = 0; i < width; ++i) out[i] = x[i] * standard_normal(x[i]).cumulative * x[width + i];
}

ACCLIMATE_VECTORIZED void gate_row_backward(const float* x, const float* gradient, float* out,
                                            int64_t width) {
  for (int64_t i = 0; i < width; ++i) {
    const Normal normal = standard_normal(x[i]);
    out[i] = gradient[i] * x[width + i] * (normal.cumulative + x[i] * normal.density);
    out[width + i] = gradient[i] * x[i] * normal.cumulative;
  }
}

ACCLIMATE_VECTORIZED void drop_row(float* x, int64_t row, int64_t width, Mask mask) {
  mask.apply(x + row * width, row, 0, width);
}

}  // namespace

void CpuBackend::dropout(const at::Tensor& x, const Dropout& dropout) const {
  if (dropout.rate == 0) return;
  for_rows(x, [rows = floats(x), mask = dropout.mask()](int64_t row, int64_t width) {
    drop_row(rows, row, width, mask);
  });
}

void CpuBackend::activate(Activation f, at::Tensor x, const at::Tensor& bias, const at::Tensor& slope) const {
  if (f == Activation::kTanh) {
    x.add_(bias).tanh_();
    if (slope.defined()) slope.fill_(1).sub_(x.square());
    return;
  }
  if (f != Activation::kGelu) return Backend::activate(f, x, bias, slope);
  for_rows(x, [rows = floats(x), biases = floats(bias), slopes = floats(slope)](int64_t row, int64_t width) {
    if (slopes != nullptr) {
      gelu_row_with_slope(rows + row * width, biases, slopes + row * width, width);
    } else {
      gelu_row(rows + row * width, biases, width);
    }
  });
}

void CpuBackend::activate_backward(const at::Tensor& gradient, const at::Tensor& slope,
                                   const at::Tensor& bias_gradient) const {
  sum_over_rows(gradient, {floats(bias_gradient)},
                [rows = floats(gradient), slopes = floats(slope)](int64_t row, int64_t width, float* sum) {
                  backward_row(rows + row * width, slopes + row * width, sum, width);
                });
}

at::Tensor CpuBackend::gate(Activation f, const at::Tensor& x) const {
  if (f != Activation::kGelu) return Backend::gate(f, x);
  at::Tensor gated = scratch({x.size(0), x.size(1) / 2}, at::kFloat);
  for_rows(gated, [in = floats(x), out = floats(gated)](int64_t row, int64_t width) {
    gate_row(in + 2 * row * width, out + row * width, width);
  });
  return gated;
}

at::Tensor CpuBackend::gate_backward(Activation f, const at::Tensor& x, const at::Tensor& gradient) const {
  if (f != Activation::kGelu) return Backend::gate_backward(f, x, gradient);
  at::Tensor x_gradient = scratch(x.sizes(), at::kFloat);
  for_rows(gradient, [in = floats(x), upstream = floats(gradient), out = floats(x_gradient)](int64_t row,
                                                                                             int64_t width) {
    gate_row_backward(in + 2 * row * width, upstream + row * width, out + 2 * row * width, width);
  });
  return x_gradient;
}

}  // namespace acclimate::cpu
