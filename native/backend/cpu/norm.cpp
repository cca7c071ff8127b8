#include <cmath>

#include "backend/cpu/rows.h"

namespace acclimate::cpu {
namespace {

struct Forward {
  const float* input;
  const float* bias;
  const float* residual;
  int64_t residual_stride;
  const float* gain;
  const float* shift;
  float* x;
  float* inverse_deviation;
  float* output;
  float epsilon;
  Mask mask;
};

struct Backward {
  float* gradient;
  const float* normalized;
  const float* inverse_deviation;
  const float* gain;
  float* x_gradient;
  Mask mask;
};

ACCLIMATE_VECTORIZED void forward_row(const Forward& norm, int64_t row, int64_t width) {
  float* x = norm.x + row * width;
  float* output = norm.output + row * width;
  const float* residual = norm.residual + row * norm.residual_stride;
  const float* input = norm.input + row * width;
  const float* bias = norm.bias;
  const float* gain = norm.gain;
  const float* shift = norm.shift;
#pragma omp simd
  for (int64_t i = 0; i < width; ++i) x[i] = input[i] + bias[i];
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

ACCLIMATE_VECTORIZED void backward_row(const Backward& norm, int64_t row, int64_t width, float* sums) {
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

void CpuBackend::normalize(const Norm& norm, const at::Tensor& x, const at::Tensor& residual,
                           const NormParameters& parameters, double epsilon, const at::Tensor& output) const {
  const at::Tensor added = residual.defined() ? residual : x.new_zeros({x.size(1)});
  const Forward forward{floats(x),
                        floats(parameters.bias),
                        floats(added),
                        residual.defined() ? x.size(1) : 0,
                        floats(parameters.gain),
                        floats(parameters.shift),
                        floats(norm.normalized),
                        floats(norm.inverse_deviation),
                        floats(output),
                        static_cast<float>(epsilon),
                        norm.dropout.mask()};
  for_rows(x, [&](int64_t row, int64_t width) { forward_row(forward, row, width); });
}

void CpuBackend::normalize_backward(const Norm& norm, const at::Tensor& gradient,
                                    const at::Tensor& x_gradient, const NormParameters& gradients) const {
  const Backward backward{floats(gradient),  floats(norm.normalized), floats(norm.inverse_deviation),
                          floats(norm.gain), floats(x_gradient),      norm.dropout.mask()};
  sum_over_rows(gradient, {floats(gradients.gain), floats(gradients.shift), floats(gradients.bias)},
                [&](int64_t row, int64_t width, float* sums) { backward_row(backward, row, width, sums); });
}

}  // namespace acclimate::cpu
