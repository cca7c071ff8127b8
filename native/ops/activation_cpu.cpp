#include <cmath>

#include "ops/rows_cpu.h"

namespace acclimate::ops::cpu {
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

}  // namespace

void bias_gelu(Shape shape, float* x, const float* bias, float* slope) {
  for_rows(shape, [&](int64_t row) {
    const int64_t at = row * shape.width;
    if (slope != nullptr) {
      gelu_row_with_slope(x + at, bias, slope + at, shape.width);
    } else {
      gelu_row(x + at, bias, shape.width);
    }
  });
}

void activation_backward(Shape shape, float* gradient, const float* slope, float* bias_gradient) {
  sum_over_rows(shape, {bias_gradient}, [&](int64_t row, float* sum) {
    backward_row(gradient + row * shape.width, slope + row * shape.width, sum, shape.width);
  });
}

}  // namespace acclimate::ops::cpu
