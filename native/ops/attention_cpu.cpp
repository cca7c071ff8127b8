// One task for each sequence and head, whose matrices are small enough to stay in cache.
#include <ATen/Parallel.h>

#include <atomic>
#include <cmath>
#include <vector>

#include "matmul/matmul.h"
#include "ops/kernels_cpu.h"

namespace acclimate::ops::cpu {
namespace {

using matmul::Matrix;

constexpr int64_t kWidestVector = 16;

constexpr int64_t padded(int64_t size) { return (size + kWidestVector - 1) / kWidestVector * kWidestVector; }

Matrix transposed(Matrix matrix) { return {matrix.data, matrix.column_stride, matrix.row_stride}; }

void multiply(const matmul::Product& product) {
  const matmul::Kernel* kernel = matmul::kernels().fp32;
  (kernel != nullptr ? *kernel : matmul::kPortable).multiply(product);
}

struct Task {
  const Attention& attention;
  int64_t first;  // the sequence's first row
  int64_t length;
  int64_t head;
  float* probabilities;  // [length, padded(length)]
  float* gradient;       // the same

  int64_t hidden() const { return attention.heads * attention.head_size; }
  int64_t context_at() const { return first * hidden() + head * attention.head_size; }
  int64_t qkv_at(int64_t part) const { return (first * 3 + part) * hidden() + head * attention.head_size; }
  Matrix qkv(int64_t part) const { return {attention.qkv + qkv_at(part), 3 * hidden()}; }
  Matrix square(const float* data) const { return {data, padded(length)}; }
  float scale() const { return 1.0F / std::sqrt(static_cast<float>(attention.head_size)); }

  // square ← a · bᵀ
  void compare(Matrix a, Matrix b, float* square) const {
    multiply({length, attention.head_size, length, a, transposed(b), square, padded(length)});
  }
  // out ← square · b
  void combine(Matrix square, Matrix b, float* out, int64_t stride) const {
    multiply({length, length, attention.head_size, square, b, out, stride});
  }
};

// A sum or maximum for each lane of a vector. They are merged by halves, because a compiler merges them one
// at a time, which costs more than the rest of a short row.
using Lanes = float[kWidestVector];

template <bool kMaximum, int kHalf = kWidestVector / 2>
ACCLIMATE_INLINE float merged(const float* lanes) {
  float half[kHalf];
#pragma omp simd
  for (int i = 0; i < kHalf; ++i) {
    const float other = lanes[i + kHalf];
    half[i] = kMaximum ? (other > lanes[i] ? other : lanes[i]) : other + lanes[i];
  }
  if constexpr (kHalf > 1) return merged<kMaximum, kHalf / 2>(half);
  return half[0];
}

// The padding takes part as the lowest possible score, so that the loops need no scalar tail.
ACCLIMATE_VECTORIZED void softmax_rows(const Task& task) {
  const int64_t width = padded(task.length);
  const float scale = task.scale();
  for (int64_t row = 0; row < task.length; ++row) {
    std::fill_n(task.probabilities + row * width + task.length, width - task.length, -INFINITY);
  }
  for (int64_t row = 0; row < task.length; ++row) {
    float* scores = task.probabilities + row * width;
    Lanes lanes;
    for (int i = 0; i < kWidestVector; ++i) lanes[i] = scores[i];
    for (float* at = scores + kWidestVector; at != scores + width; at += kWidestVector) {
#pragma omp simd
      for (int i = 0; i < kWidestVector; ++i) lanes[i] = at[i] > lanes[i] ? at[i] : lanes[i];
    }
    const float highest = merged<true>(lanes);
    Lanes sums = {};
    for (float* at = scores; at != scores + width; at += kWidestVector) {
#pragma omp simd
      for (int i = 0; i < kWidestVector; ++i) {
        at[i] = exp_of_negative((at[i] - highest) * scale);
        sums[i] += at[i];
      }
    }
    const float inverse = 1.0F / merged<false>(sums);
#pragma omp simd
    for (int64_t i = 0; i < width; ++i) scores[i] *= inverse;
  }
}

ACCLIMATE_VECTORIZED void drop_rows(const Task& task, float* square) {
  const int64_t width = padded(task.length);
  for (int64_t row = 0; row < task.length; ++row) {
    task.attention.mask.apply(square + row * width, task.first + row, task.head * task.length, width);
  }
}

// With g the gradient of P: the scores' gradient is P ∘ (g − Σ P ∘ g) / √d.
ACCLIMATE_VECTORIZED void softmax_rows_backward(const Task& task) {
  const int64_t width = padded(task.length);
  const float scale = task.scale();
  for (int64_t row = 0; row < task.length; ++row) {
    const float* probabilities = task.probabilities + row * width;
    float* gradient = task.gradient + row * width;
    std::fill(gradient + task.length, gradient + width, 0.0F);
    float mean = 0;
#pragma omp simd reduction(+ : mean)
    for (int64_t i = 0; i < width; ++i) mean += probabilities[i] * gradient[i];
#pragma omp simd
    for (int64_t i = 0; i < width; ++i) gradient[i] = probabilities[i] * (gradient[i] - mean) * scale;
  }
}

// Calls finish(task) once P is known. Threads take tasks as they come free; tasks share no output.
template <typename Finish>
void for_tasks(const Attention& attention, const Finish& finish) {
  const auto sequences = static_cast<int64_t>(attention.offsets.size()) - 1;
  int64_t longest = 0;
  for (int64_t s = 0; s < sequences; ++s) {
    longest = std::max(longest, attention.offsets[s + 1] - attention.offsets[s]);
  }
  const int64_t square = longest * padded(longest);
  std::atomic<int64_t> next = 0;
  at::parallel_for(0, at::get_num_threads(), 1, [&](int64_t, int64_t) {
    static thread_local std::vector<float> scratch;
    const size_t needed = 2 * square;
    if (scratch.size() < needed) scratch.resize(needed);
    for (int64_t index = next++; index < sequences * attention.heads; index = next++) {
      const int64_t sequence = index / attention.heads;
      const Task task{.attention = attention,
                      .first = attention.offsets[sequence],
                      .length = attention.offsets[sequence + 1] - attention.offsets[sequence],
                      .head = index % attention.heads,
                      .probabilities = scratch.data(),
                      .gradient = scratch.data() + square};
      task.compare(task.qkv(0), task.qkv(1), task.probabilities);
      softmax_rows(task);
      finish(task);
    }
  });
}

}  // namespace

void attention(const Attention& attention, float* context) {
  for_tasks(attention, [&](const Task& task) {
    drop_rows(task, task.probabilities);
    task.combine(task.square(task.probabilities), task.qkv(2), context + task.context_at(), task.hidden());
  });
}

void attention_backward(const Attention& attention, const float* context_gradient, float* qkv_gradient) {
  for_tasks(attention, [&](const Task& task) {
    const Matrix upstream{context_gradient + task.context_at(), task.hidden()};
    const Matrix scores = task.square(task.gradient);
    const int64_t stride = 3 * task.hidden();
    task.compare(upstream, task.qkv(2), task.gradient);
    drop_rows(task, task.gradient);
    softmax_rows_backward(task);
    drop_rows(task, task.probabilities);
    task.combine(scores, task.qkv(1), qkv_gradient + task.qkv_at(0), stride);
    task.combine(transposed(scores), task.qkv(0), qkv_gradient + task.qkv_at(1), stride);
    task.combine(transposed(task.square(task.probabilities)), upstream, qkv_gradient + task.qkv_at(2),
                 stride);
  });
}

}  // namespace acclimate::ops::cpu
