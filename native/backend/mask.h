// Dropout masks as a pure function of seed, step, sentence, token, site and element, so that a mask depends
// on nothing else in its batch, and the backward pass draws it again instead of storing it.
#pragma once

#include <cstdint>

#include "core/vectorize.h"

namespace acclimate {

constexpr uint32_t kMixFirst = 0x7feb352dU;
constexpr uint32_t kMixSecond = 0x846ca68bU;
constexpr uint32_t kGoldenRatio = 0x9e3779b9U;

// A bijection of 32-bit integers in which each input bit flips half of the output.
ACCLIMATE_INLINE uint32_t mix(uint32_t x) {
  x = (x ^ (x >> 16U)) * kMixFirst;
  x = (x ^ (x >> 15U)) * kMixSecond;
  return x ^ (x >> 16U);
}

ACCLIMATE_INLINE uint32_t fold(uint32_t key, uint32_t counter) { return mix(key + counter * kGoldenRatio); }

// The mask of one site. With a rate of 0 it keeps everything and reads no key.
struct Mask {
  const uint32_t* row_keys = nullptr;
  uint32_t site = 0;
  float rate = 0;

  ACCLIMATE_INLINE int32_t threshold() const { return static_cast<int32_t>(rate * 16777216.0F); }
  ACCLIMATE_INLINE float scale() const { return 1.0F / (1.0F - rate); }

  // One element at a time: factor(key(row), element) is 0 or 1 / (1 − rate).
  ACCLIMATE_INLINE uint32_t key(int64_t row) const { return rate == 0 ? 0 : fold(row_keys[row], site); }
  ACCLIMATE_INLINE float factor(uint32_t key, uint32_t element) const {
    if (rate == 0) return 1;
    return static_cast<int32_t>(fold(key, element) >> 8U) >= threshold() ? scale() : 0.0F;
  }

  // Multiplies elements first, first + 1, … of a row by 0 or by 1 / (1 − rate).
  ACCLIMATE_INLINE void apply(float* values, int64_t row, int64_t first, int64_t count) const {
    if (rate == 0) return;
    const uint32_t key = fold(row_keys[row], site) + static_cast<uint32_t>(first) * kGoldenRatio;
    const int32_t lowest_kept = threshold();
    const float kept = scale();
    const auto size = static_cast<int32_t>(count);
#pragma omp simd
    for (int32_t i = 0; i < size; ++i) {
      values[i] *= static_cast<int32_t>(fold(key, i) >> 8U) >= lowest_kept ? kept : 0.0F;
    }
  }
};

}  // namespace acclimate
