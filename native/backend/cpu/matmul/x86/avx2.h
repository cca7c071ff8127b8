#pragma once

#include <immintrin.h>

#include "backend/cpu/matmul/tile.h"

namespace acclimate::matmul {
namespace {

struct Avx2 {
  using Vector = __m256;
  static constexpr int kLanes = 8;
  static constexpr int kTileRows = 6;
  static constexpr int kTileVectors = 2;
  static constexpr int64_t kBlockWords = 768;
  static constexpr int64_t kBlockColumns = 96;

  static __m256i first(int64_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }
  static Vector broadcast(float value) { return _mm256_set1_ps(value); }
  static Vector load(const float* from) { return _mm256_loadu_ps(from); }
  static Vector load(const float* from, int64_t count) {
    return count >= kLanes ? load(from) : _mm256_maskload_ps(from, first(count));
  }
  static void store(float* to, Vector value) { _mm256_storeu_ps(to, value); }
  static void store(float* to, Vector value, int64_t count) {
    count >= kLanes ? store(to, value) : _mm256_maskstore_ps(to, first(count), value);
  }
  static Vector multiply_add(Vector a, Vector b, Vector sum) { return _mm256_fmadd_ps(a, b, sum); }

  static void interleave(Vector& a, Vector& b) {
    const Vector low = _mm256_unpacklo_ps(a, b);
    const Vector high = _mm256_unpackhi_ps(a, b);
    a = _mm256_permute2f128_ps(low, high, 0x20);
    b = _mm256_permute2f128_ps(low, high, 0x31);
  }
};

}  // namespace
}  // namespace acclimate::matmul
