#include <cmath>

#include "ops/rows_cpu.h"

namespace acclimate::ops::cpu {
namespace {

ACCLIMATE_VECTORIZED void forward_row(const Norm& norm, int64_t row, int64_t width) {
  float* x = norm.x + row * width;
  float* output = norm.output + row * width;
  const float* residual = norm.residual + row * width;
  const float* bias = norm.bias;
  const float* gain = norm.gain;
  const float* shift = norm.shift;
#pragma omp simd
  for (int64_t i = 0; i < width; ++i) x[i] += bias[i];
  norm.mask.apply(x, row, 0, width);

  // Sums are in double: these models have a few features that are hundreds of times the rest.
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < width; ++i) {
    x[i] += residual[i];
    sum += x[i];
  }
  const auto mean = static_cast<float>(sum / static_cast<double>(width));
  double squares = 0;
#pragma omp simd reduction(+ : squares)
  for (int64_t i = 0; i < width; ++i) {
    x[i] -= mean;
    squares += x[i] * x[i];
  }
  const auto inverse = static_cast<float>(1 / std::sqrt(squares / static_cast<double>(width) + norm.epsilon));
  norm.inverse_deviation[row] = inverse;
#pragma omp simd
  for (int64_t i = 0; i < width; ++i) {
    x[i] *= inverse;
    output[i] = x[i] * gain[i] + shift[i];
  }
}

// With g = gradient ∘ gain and n the normalized row: (g − mean g − n · mean(g ∘ n)) / deviation.
ACCLIMATE_VECTORIZED void backward_row(const NormBackward& norm, int64_t row, int64_t width, float* sums) {
  float* gradient = norm.gradient + row * width;
  float* x_gradient = norm.x_gradient + row * width;
  const float* normalized = norm.normalized + row * width;
  const float* gain = norm.gain;
  float* gain_sum = sums;
  float* shift_sum = sums + width;
  float* bias_sum = sums + 2 * width;
  float mean = 0;
  float along = 0;
#pragma omp simd reduction(+ : mean, along)
  for (int64_t i = 0; i < width; ++i) {
    gain_sum[i] += gradient[i] * normalized[i];
    shift_sum[i] += gradient[i];
    gradient[i] *= gain[i];
    mean += gradient[i];
    along += gradient[i] * normalized[i];
  }
  mean /= static_cast<float>(width);
  along /= static_cast<float>(width);
  const float inverse = norm.inverse_deviation[row];
#pragma omp simd
  for (int64_t i = 0; i < width; ++i) {
    gradient[i] = (gradient[i] - mean - normalized[i] * along) * inverse;
    x_gradient[i] = gradient[i];
  }
  norm.mask.apply(x_gradient, row, 0, width);
#pragma omp simd
  for (int64_t i = 0; i < width; ++i) bias_sum[i] += x_gradient[i];
}

}  // namespace

void residual_norm(Shape shape, const Norm& norm) {
  for_rows(shape, [&](int64_t row) { forward_row(norm, row, shape.width); });
}

void residual_norm_backward(Shape shape, const NormBackward& norm) {
  sum_over_rows(shape, {norm.gain_gradient, norm.shift_gradient, norm.bias_gradient},
                [&](int64_t row, float* sums) { backward_row(norm, row, shape.width, sums); });
}

}  // namespace acclimate::ops::cpu
