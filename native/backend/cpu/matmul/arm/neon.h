#pragma once

#include <arm_neon.h>

#include "backend/cpu/matmul/tile.h"

namespace acclimate::matmul {
namespace {

// 24 sums, 4 values and a factor leave 3 of the 32 registers free.
struct Neon {
  using Vector = float32x4_t;
  static constexpr int kLanes = 4;
  static constexpr int kTileRows = 6;
  static constexpr int kTileVectors = 4;
  static constexpr int64_t kBlockWords = 768;
  static constexpr int64_t kBlockColumns = 96;

  static Vector broadcast(float value) { return vdupq_n_f32(value); }
  static Vector load(const float* from) { return vld1q_f32(from); }
  static Vector load(const float* from, int64_t count) {
    if (count >= kLanes) return load(from);
    Vector value = broadcast(0);
    for (int i = 0; i < count; ++i) value[i] = from[i];
    return value;
  }
  static void store(float* to, Vector value) { vst1q_f32(to, value); }
  static void store(float* to, Vector value, int64_t count) {
    if (count >= kLanes) return store(to, value);
    for (int i = 0; i < count; ++i) to[i] = value[i];
  }
  static Vector multiply_add(Vector a, Vector b, Vector sum) { return vfmaq_f32(sum, a, b); }

  static void interleave(Vector& a, Vector& b) {
    const Vector first_halves = vzip1q_f32(a, b);
    b = vzip2q_f32(a, b);
    a = first_halves;
  }
};

}  // namespace
}  // namespace acclimate::matmul
