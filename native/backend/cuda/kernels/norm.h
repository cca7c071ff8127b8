// The kernels of backend/backend.h, on [rows, 4 · quads]. Whatever the formats, the arithmetic is fp32.
#pragma once

#include "backend/cuda/kernels/rows.h"

namespace acclimate::gpu {

// A block for each row, which it reads once and holds in shared memory.
struct ResidualNorm {
  static constexpr int kThreads = 128;
  int quads;
  Values x;
  Values normalized;
  Values bias;
  Values residual;  // may be empty
  Values gain;
  Values shift;
  float* inverse_deviation;
  Values output;
  float epsilon;
  Mask mask;

  int shared_floats() const { return 4 * quads; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    auto* sums = block.shared<Quad>();
    const int64_t first = int64_t{block.index()} * quads;
    const uint32_t key = mask.key(block.index());
    const float width = 4.0F * static_cast<float>(quads);
    const float total = sum_of(block, quads, [&](int q) {
      sums[q] = (x.load(first + q) + bias.load(q)) * factors_of(mask, key, q);
      if (residual.data != nullptr) sums[q] = sums[q] + residual.load(first + q);
      return sums[q].sum();
    });
    const auto centred = [&, mean = total / width](int q) {
      return quad_of([&](int k) { return sums[q][k] - mean; });
    };
    const float squares = sum_of(block, quads, [&](int q) { return (centred(q) * centred(q)).sum(); });
    const float inverse = 1 / sqrtf(squares / width + epsilon);
    block.each(quads, [&](int q) {
      const Quad scaled = centred(q) * Quad{{inverse, inverse, inverse, inverse}};
      normalized.store(first + q, scaled);
      output.store(first + q, scaled * gain.load(q) + shift.load(q));
      if (q == 0) inverse_deviation[block.index()] = inverse;
    });
  }
};

// With g = gradient ∘ gain and n the normalized row: (g − mean g − n · mean(g ∘ n)) / deviation.
// Block b has rows b, b + groups, …, and sets row b of `partial` to their sums for the gain, shift and bias.
struct ResidualNormBackward {
  static constexpr int kThreads = 256;
  int rows;
  int quads;
  int groups;
  Values gradient;
  Values normalized;
  const float* inverse_deviation;
  Values gain;
  Values x_gradient;
  Values partial;
  Mask mask;

  int shared_floats() const { return 3 * 4 * quads; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    auto* sums = block.shared<Quad>();
    const float width = 4.0F * static_cast<float>(quads);
    block.each(3 * quads, [&](int q) { sums[q] = Quad{}; });
    for (int64_t row = block.index(); row < rows; row += groups) {
      const int64_t first = row * quads;
      const auto gained = [&](int q) { return gradient.load(first + q) * gain.load(q); };
      const float along = sum_of(block, quads, [&](int q) {
        const Quad product = gradient.load(first + q) * normalized.load(first + q);
        sums[q] = sums[q] + product;
        sums[quads + q] = sums[quads + q] + gradient.load(first + q);
        return (product * gain.load(q)).sum() / width;
      });
      const float mean = sum_of(block, quads, [&](int q) { return gained(q).sum() / width; });
      const float inverse = inverse_deviation[row];
      const uint32_t key = mask.key(row);
      block.each(quads, [&](int q) {
        const Quad g = gained(q);
        const Quad n = normalized.load(first + q);
        const Quad result = quad_of([&](int k) { return (g[k] - mean - n[k] * along) * inverse; });
        const Quad dropped = result * factors_of(mask, key, q);
        gradient.store(first + q, result);
        x_gradient.store(first + q, dropped);
        sums[2 * quads + q] = sums[2 * quads + q] + dropped;
      });
    }
    block.each(3 * quads, [&](int q) { partial.store(int64_t{block.index()} * 3 * quads + q, sums[q]); });
  }
};

}  // namespace acclimate::gpu
