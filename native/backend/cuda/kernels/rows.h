// Small kernels over matrices [rows, 4 · quads].
#pragma once

#include "backend/cuda/kernels/values.h"
#include "backend/mask.h"

namespace acclimate::gpu {

// Dropout's factors for one quad of the row whose key is given.
ACCLIMATE_DEVICE Quad factors_of(const Mask& mask, uint32_t key, int quad) {
  return quad_of([&](int k) { return mask.factor(key, 4 * quad + k); });
}

// x ← x ∘ mask. A block for each row.
struct Drop {
  static constexpr int kThreads = 128;
  int quads;
  Values x;
  Mask mask;

  int shared_floats() const { return 0; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const int64_t first = int64_t{block.index()} * quads;
    const uint32_t key = mask.key(block.index());
    block.each(quads, [&](int q) { x.store(first + q, x.load(first + q) * factors_of(mask, key, q)); });
  }
};

// Sets the parts side by side in `out` [rows, count · 4 · quads], with zeros from row *live on. A block for
// each row.
struct Join {
  static constexpr int kThreads = 128;
  int quads;
  int count;
  Values parts[3];
  const int32_t* live;
  Values out;

  int shared_floats() const { return 0; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const int64_t row = block.index();
    const bool padding = row >= *live;
    block.each(count * quads, [&](int q) {
      out.store(row * count * quads + q, padding ? Quad{} : parts[q / quads].load(row * quads + q % quads));
    });
  }
};

// Adds the rows of `partial` [rows, width] to totals, in a fixed order: atomics would make a result depend on
// timing. Column c goes to totals[c / stretch][c % stretch]. A block for each kColumns.
struct AddRows {
  static constexpr int kThreads = 512;
  static constexpr int kColumns = 32;
  static constexpr int kLanes = kThreads / kColumns;
  const float* partial;
  int rows;
  int width;
  int stretch;
  float* totals[3];

  int shared_floats() const { return kThreads; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    auto* sums = block.shared<float>();
    const int first = block.index() * kColumns;
    block.each(kThreads, [&](int item) {
      const int column = first + item % kColumns;
      float sum = 0;
      for (int64_t row = item / kColumns; row < rows && column < width; row += kLanes) {
        sum += partial[row * width + column];
      }
      sums[item] = sum;
    });
    block.each(width - first < kColumns ? width - first : kColumns, [&](int item) {
      float sum = 0;
      for (int lane = 0; lane < kLanes; ++lane) sum += sums[lane * kColumns + item];
      totals[(first + item) / stretch][(first + item) % stretch] += sum;
    });
  }
};

}  // namespace acclimate::gpu
