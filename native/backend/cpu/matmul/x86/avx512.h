#pragma once

// GCC 12 warns about its own intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include "backend/cpu/matmul/tile.h"

namespace acclimate::matmul {
namespace {

struct Avx512 {
  using Vector = __m512;
  static constexpr int kLanes = 16;
  static constexpr int kTileRows = 6;
  static constexpr int kTileVectors = 4;
  static constexpr int64_t kBlockWords = 768;
  static constexpr int64_t kBlockColumns = 128;

  static __mmask16 first(int64_t count) { return count <= 0 ? 0 : (1U << least(count, kLanes)) - 1; }
  static Vector broadcast(float value) { return _mm512_set1_ps(value); }
  static Vector load(const float* from) { return _mm512_loadu_ps(from); }
  static Vector load(const float* from, int64_t count) { return _mm512_maskz_loadu_ps(first(count), from); }
  static void store(float* to, Vector value) { _mm512_storeu_ps(to, value); }
  static void store(float* to, Vector value, int64_t count) {
    _mm512_mask_storeu_ps(to, first(count), value);
  }
  static Vector multiply_add(Vector a, Vector b, Vector sum) { return _mm512_fmadd_ps(a, b, sum); }

  // Deals two vectors into each other: their first halves into `a`, their second halves into `b`.
  static void interleave(Vector& a, Vector& b) {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const Vector first_halves = _mm512_permutex2var_ps(a, low, b);
    b = _mm512_permutex2var_ps(a, _mm512_add_epi32(low, _mm512_set1_epi32(8)), b);
    a = first_halves;
  }
};

}  // namespace
}  // namespace acclimate::matmul
